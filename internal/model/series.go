package model

import "time"

// Series is the unit of like-for-like. ID hashes the other fields.
type Series struct {
	ID          string `json:"id"`
	Game        string `json:"game"`
	Branch      string `json:"branch"`
	BuildConfig string `json:"build_config"`
	Kind        string `json:"kind"`
	Role        string `json:"role"`
	Source      string `json:"source"`
	Device      string `json:"device"`
	Scenario    string `json:"scenario"`
	Config      string `json:"config"`
	// Name is a short label, such as "deck / dungeon / low-water".
	Name string `json:"name"`
}

// Retirement lets builds lack a series, or one zone of it, unless it reports
// again in a build after Through.
type Retirement struct {
	Game, Series, Zone string
	Through            time.Time
}

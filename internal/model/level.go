package model

import "time"

// LevelKey says which maps a picture lies under. An empty scenario or zone stands for any.
type LevelKey struct {
	Game     string `json:"game"`
	Scenario string `json:"scenario"`
	Zone     string `json:"zone"`
}

// Bounds are where a picture's edges lie, in pos/x and pos/y. MinX is its left edge.
type Bounds struct {
	MinX float64 `json:"min_x"`
	MinY float64 `json:"min_y"`
	MaxX float64 `json:"max_x"`
	MaxY float64 `json:"max_y"`
	// YDown says that MinY is its top edge, and not its bottom one.
	YDown bool `json:"y_down"`
}

// Level is a picture of a level from above.
type Level struct {
	LevelKey
	Bounds
	MediaType string `json:"media_type"`
	// Width and Height are in pixels.
	Width  uint32    `json:"width"`
	Height uint32    `json:"height"`
	Added  time.Time `json:"added"`
}

package api

import (
	"encoding/json"
	"time"
)

// MostReadings bounds those of one request, and MostSensors the stats in them.
const (
	MostReadings = 600
	MostSensors  = 64
)

// NoteUnnamed is the note on a run that may be playing on the sampler's machine, but does not say so.
const NoteUnnamed = "a live run names no machine, so it gets no sensor readings; if it is playing here, have the game send this machine's name as `machine`, or give --unnamed"

// ReadingsTarget says which runs are playing on a sampler's machine.
type ReadingsTarget struct {
	// Run names the one run. Without it, they are the runs whose machine is Machine.
	Run     string `json:"run,omitempty"`
	Machine string `json:"machine,omitempty"`
	Game    string `json:"game,omitempty"`
	// Unnamed adds a live run that names no machine, if there is only one.
	Unnamed bool `json:"unnamed,omitempty"`
}

// Readings carries a machine's sensors to the runs that are playing on it. Its times are by that machine's clock.
type Readings struct {
	ReadingsTarget
	// Sent is the time now, and Since that of the oldest reading that the sender could send again.
	Sent     time.Time `json:"sent"`
	Since    time.Time `json:"since,omitzero"`
	Readings []Reading `json:"readings"`
}

// Reading holds the hw/ stats of the second that starts at Time.
type Reading struct {
	Time   time.Time    `json:"time"`
	Values sensorValues `json:"values"`
}

type sensorValues map[string]float64

// UnmarshalJSON takes null for absent, as a batch does, and not for 0.
func (v *sensorValues) UnmarshalJSON(text []byte) error {
	var given map[string]*float64
	err := json.Unmarshal(text, &given)
	*v = sensorValues{}
	for name, value := range given {
		if value != nil {
			(*v)[name] = *value
		}
	}
	return err
}

// ReadingsJoined lists the runs that have played on the machine since Since. Each got the readings that fall in it.
type ReadingsJoined struct {
	Runs []JoinedRun `json:"runs"`
	// Notes say why other runs got none.
	Notes []string `json:"notes"`
}

// JoinedRun is a run that gets a machine's readings. Started is by that machine's clock.
type JoinedRun struct {
	ID      string    `json:"id"`
	Game    string    `json:"game"`
	Started time.Time `json:"started"`
}

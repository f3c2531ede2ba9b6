package analysis

import "github.com/telemd/telemd/telemetry"

// The names of causes that come from scopes. A scope's is its own after
// ScopePrefix, and Unmeasured is the time under no scope.
const (
	ScopePrefix = "scope/"
	Unmeasured  = "unmeasured"
)

// ScopeDetail says more of a cause that is a scope.
type ScopeDetail struct {
	Thread string `json:"thread,omitempty"`
	// Path names the scopes from the thread's outermost down to this one, with " > " between.
	Path string `json:"path,omitempty"`
	// Subject is the scope's own, or that of the nearest around it that has one.
	Subject string `json:"subject,omitempty"`
	// Category names a well-known kind of hitch, such as "shader compilation".
	Category string `json:"category,omitempty"`
}

// Place gives the path, with the subject and any thread but the game's, as in "Job > Load, for crypt.pak, on the thread io".
func (d ScopeDetail) Place() string {
	text := d.Path
	if d.Subject != "" {
		text += ", for " + d.Subject
	}
	if d.Thread != "" && d.Thread != telemetry.GameThread {
		text += ", on the thread " + d.Thread
	}
	return text
}

// Culprit is a scope with the hitches that it caused. Its detail is that of the worst.
type Culprit struct {
	// Name is the scope's own, without ScopePrefix.
	Name string `json:"name"`
	ScopeDetail
	Hitches int `json:"hitches"`
	// TotalMS adds up its self time above a normal frame's, and WorstMS is the most in one frame.
	TotalMS    float64 `json:"total_ms"`
	WorstMS    float64 `json:"worst_ms"`
	WorstFrame uint64  `json:"worst_frame"`
}

// Add counts more hitches of the same scope, and reports whether the worst is among them.
func (c *Culprit) Add(more Culprit) (worse bool) {
	worse = more.WorstMS > c.WorstMS
	if worse {
		c.Name, c.ScopeDetail, c.WorstMS, c.WorstFrame = more.Name, more.ScopeDetail, more.WorstMS, more.WorstFrame
	}
	c.Hitches, c.TotalMS = c.Hitches+more.Hitches, c.TotalMS+more.TotalMS
	return worse
}

// Package telemetry is telemd's wire format: the batch that every source
// sends, its two encodings, its limits and the stat vocabulary.
package telemetry

import (
	"math"
	"time"
)

// Batch is a stretch of consecutive frames of one run. It stands alone, and
// counts once however often it arrives: its key is Run.ID and FirstFrame.
type Batch struct {
	Run        Run
	FirstFrame uint64
	// StartMS is the first frame's offset from Run.Started.
	StartMS float64
	// Zone and Phase hold at the first frame; events change them from their
	// own frame on. An empty phase is play.
	Zone, Phase string
	// Last ends the run. Such a batch may hold no frames.
	Last    bool
	FrameMS []float32
	// TimeMS places each sample of a sampled run, as an offset from Run.Started.
	TimeMS []float64
	Stats  []Stat
	Events []Event
	// Scopes are sent for some frames only, and in any order.
	Scopes []Scope
}

// Stat is one value for each frame of a batch. NaN is absent, which is never 0.
type Stat struct {
	Name   string
	Values []float32
	// Unit, Better and Parent override what Describe implies from the name.
	Unit, Better, Parent string
}

// Event is something that happened in one frame.
type Event struct {
	// Frame counts from the start of the run, not of the batch.
	Frame  uint64            `json:"frame"`
	Kind   string            `json:"kind"`
	Name   string            `json:"name,omitempty"`
	Entity uint64            `json:"entity,omitempty"`
	Attrs  map[string]string `json:"attrs,omitempty"`
}

// Run says who is reporting. Only ID and Game are required.
type Run struct {
	ID          string            `json:"id"`
	Game        string            `json:"game"`
	Build       string            `json:"build,omitempty"`
	BuildTime   time.Time         `json:"build_time,omitzero"`
	Branch      string            `json:"branch,omitempty"`
	Commit      string            `json:"commit,omitempty"`
	BuildConfig string            `json:"build_config,omitempty"`
	Kind        string            `json:"kind,omitempty"`
	Device      string            `json:"device,omitempty"`
	Machine     string            `json:"machine,omitempty"`
	Hardware    Hardware          `json:"hardware,omitzero"`
	Scenario    string            `json:"scenario,omitempty"`
	Config      string            `json:"config,omitempty"`
	TargetFPS   float64           `json:"target_fps,omitempty"`
	Started     time.Time         `json:"started,omitzero"`
	Match       string            `json:"match,omitempty"`
	Role        string            `json:"role,omitempty"`
	Source      string            `json:"source,omitempty"`
	Sampled     bool              `json:"sampled,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Settings    map[string]string `json:"settings,omitempty"`
}

// Hardware describes the machine that a run was played on.
type Hardware struct {
	CPU    string `json:"cpu"`
	GPU    string `json:"gpu"`
	Driver string `json:"driver"`
	OS     string `json:"os"`
}

// The kinds of run, and the roles in a match. The first of each is the default.
const (
	KindPlaytest = "playtest"
	KindNightly  = "nightly"
	KindBench    = "bench"

	RoleClient = "client"
	RoleServer = "server"
)

// The phases of a run. Figures and rules cover play alone.
const (
	PhasePlay    = "play"
	PhaseLoading = "loading"
	PhaseWarmup  = "warmup"
	PhaseMenu    = "menu"
)

// The event kinds that telemd understands. Any other kind is stored all the same.
const (
	EventZone    = "zone"
	EventPhase   = "phase"
	EventTier    = "tier"
	EventSpawn   = "spawn"
	EventDespawn = "despawn"
	EventDeath   = "death"
	EventSetting = "setting"
	EventMarker  = "marker"
)

// Absent returns the value of a stat that was not recorded in a frame.
func Absent() float32 { return float32(math.NaN()) }

// IsAbsent reports whether v stands for no value.
func IsAbsent(v float32) bool { return math.IsNaN(float64(v)) }

// Subject is the NATS subject that the run's batches are published to.
func (r Run) Subject() string { return "telemd.v1." + r.Game + "." + r.ID }

// EndFrame is the number of the frame after the batch's last.
func (b *Batch) EndFrame() uint64 { return b.FirstFrame + uint64(len(b.FrameMS)) }

package sdk

import (
	"fmt"
	"strings"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/sdk/internal/runqueue"
	"github.com/telemd/telemd/telemetry"
)

// Stat is the handle of a registered stat. The zero Stat records nothing.
type Stat struct {
	recorder *Recorder
	index    int
}

// Set gives the stat its value for this frame.
func (s Stat) Set(value float64) {
	if s.recorder != nil {
		s.recorder.frame.Values[s.index] = float32(value)
	}
}

// Add adds to the stat's value for this frame, starting from 0.
func (s Stat) Add(value float64) {
	if s.recorder == nil {
		return
	}
	if sum := &s.recorder.frame.Values[s.index]; telemetry.IsAbsent(*sum) {
		*sum = float32(value)
	} else {
		*sum += float32(value)
	}
}

// Stat registers a stat that is absent from frames that do not set it.
// Registering allocates, so keep the handle. A name that is already
// registered, in any letter case, gives the same stat.
func (r *Recorder) Stat(name string) Stat { return r.Declare(telemetry.StatInfo{Name: name}) }

// Counter registers a stat that starts every frame at 0.
func (r *Recorder) Counter(name string) Stat {
	s := r.Stat(name)
	if s.recorder != nil {
		r.initial[s.index] = 0
		s.Add(0)
	}
	return s
}

// Declare is Stat for a name whose unit, direction or parent the vocabulary does not imply.
func (r *Recorder) Declare(info telemetry.StatInfo) Stat {
	info.Name, info.Unit, info.Parent = batcher.Name(info.Name), batcher.Name(info.Unit), batcher.Name(info.Parent)
	key := strings.ToLower(info.Name)
	if index, found := r.indexes[key]; found {
		return Stat{r, index}
	}
	if problem := r.registrationProblem(key, info); problem != "" {
		if r.statErr == nil {
			r.statErr = fmt.Errorf("stat %.80q was not recorded: %s", info.Name, problem)
		}
		return Stat{}
	}
	if key == runqueue.Stat {
		r.runQueue.Stop()
	}
	r.indexes[key] = len(r.initial)
	r.statBytes += batcher.StatBytes(info)
	r.initial = append(r.initial, telemetry.Absent())
	r.frame.Values = append(r.frame.Values, telemetry.Absent())
	r.frame.Stats = append(r.frame.Stats, info)
	return Stat{r, r.indexes[key]}
}

func (r *Recorder) registrationProblem(key string, info telemetry.StatInfo) string {
	switch {
	case key == "":
		return "it has no name"
	case key == telemetry.FrameStat:
		return "frame times go to EndFrame"
	case info.Better != "" && info.Better != telemetry.BetterLower && info.Better != telemetry.BetterHigher:
		return fmt.Sprintf("better is %.40q; use %q or %q, or leave it empty", info.Better, telemetry.BetterLower, telemetry.BetterHigher)
	case len(r.initial) == telemetry.MaxBatchStats || r.statBytes+batcher.StatBytes(info) > batcher.MaxStatBytes:
		return fmt.Sprintf("a batch has no room for more than these %d stats; keep ids out of stat names", len(r.initial))
	}
	return ""
}

package runs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// tracking is the part of a run's state that only its owners read. It is
// stored as JSON, so its keys are only ever added to.
type tracking struct {
	Header header `json:"header"`
	// Relabel holds what users have set, which beats the header.
	Relabel telemetry.Run `json:"relabel,omitzero"`
	// LastEnd is the number of the frame after those of the batch marked last.
	LastEnd *uint64 `json:"last_end,omitempty"`
	// FromMS and ToMS bound the stored frames on the run's clock.
	FromMS float64 `json:"from_ms"`
	ToMS   float64 `json:"to_ms"`
	// Settled means that the run need not wait out a silence to become final.
	Settled bool    `json:"settled,omitempty"`
	Sensing sensing `json:"sensing,omitzero"`
	// Bundled is false for a run that began when each stat had a row of its own.
	Bundled bool `json:"bundled,omitempty"`
	// Played is a live run's frame times so far.
	Played *analysis.Distribution `json:"played,omitempty"`
}

// run is a run in its owner's memory.
type run struct {
	record store.RunRecord
	tracking
	coverage coverage
	// statIndex finds record.Stats by lower-case name.
	statIndex map[string]int

	// rules is nil while the run waits for a replay.
	rules *observer
	// exact means that rules has seen just what a replay would show it.
	exact bool
	// wantsReplay means that rules is absent, or wrong enough to be replaced.
	wantsReplay bool
	// job is the analysis under way. After one fails the next waits for
	// retryAt, and the next replay of a live run waits for replayAt.
	job               *job
	retryAt, replayAt time.Time
	// generation changes with anything that the final analysis depends on.
	generation uint64

	// taken is when a new run came into memory, and brief means that its newest batch followed within briefStay.
	taken time.Time
	brief bool

	// silence is the time since its last batch, and pauses are the two silences before.
	silence time.Duration
	pauses  [2]time.Duration
	// touched is whether a batch came since final runs were last forgotten.
	touched bool
	// unsaved says how badly the stored record lags; overlapsUnsaved says that overlap_rows do.
	unsaved         urgency
	overlapsUnsaved bool
	deleting        bool
}

type urgency int

const (
	saved urgency = iota
	// saveLater is for progress, which the next owner can count again.
	saveLater
	// saveFirst is for what must be stored before the batches that brought it.
	saveFirst
)

func newRun(id, game string, partition int, arrived time.Time) *run {
	r := &run{tracking: tracking{Bundled: true}, statIndex: map[string]int{}, exact: true}
	r.record.Partition = partition
	r.record.Run = model.Run{Run: telemetry.Run{ID: id, Game: game}, Arrived: arrived.UTC().Truncate(time.Millisecond)}
	return r
}

func loadRun(record store.RunRecord, keys []store.BatchKey) (*run, error) {
	r := &run{record: record, coverage: newCoverage(keys), statIndex: make(map[string]int, len(record.Stats)), wantsReplay: true}
	if err := json.Unmarshal(record.Tracking, &r.tracking); err != nil {
		return nil, fmt.Errorf("the record of run %s: %w", record.Run.ID, err)
	}
	for i, stat := range record.Stats {
		r.statIndex[strings.ToLower(stat.Name)] = i
	}
	// The last owner may have stopped between storing a batch and its overlap.
	r.overlapsUnsaved = r.coverage.overlapped && r.live()
	return r, nil
}

func (r *run) id() string { return r.record.Run.ID }
func (r *run) live() bool { return r.record.Run.State == model.RunLive }

// complete reports whether last and every frame before it are stored. Frames
// beyond a last batch show that the game went on.
func (r *run) complete() bool {
	return r.LastEnd != nil && *r.LastEnd == r.coverage.end && r.coverage.frames == r.coverage.end
}

// reopen makes the run live, so that its final analysis is done again even if
// this daemon dies first.
func (r *run) reopen() {
	r.generation++
	if !r.live() {
		r.record.Run.State, r.record.Run.FrameMS, r.unsaved = model.RunLive, analysis.Distribution{}, saveFirst
	}
}

// describe works out the run's fields from its header and its relabelling.
func (r *run) describe() {
	described := withDefaults(model.Overlay(r.Header.Run, r.Relabel), r.record.Run.Arrived)
	described.Game = cmp.Or(r.Relabel.Game, described.Game)
	r.unsaved = saveFirst
	if !model.SameRun(described, r.record.Run.Run) {
		r.record.Run.Run = described
		r.checkDates()
		r.reopen()
		r.needReplay()
	}
}

// needReplay notes that live findings may differ from a replay's.
func (r *run) needReplay() {
	if r.coverage.frames > 0 {
		r.exact, r.wantsReplay = false, true
	}
}

// coverTime widens the run's extent on its own clock to hold a batch.
func (r *run) coverTime(b *telemetry.Batch, first bool) {
	from, to := b.StartMS, b.StartMS
	if len(b.TimeMS) > 0 {
		from, to = slices.Min(b.TimeMS), slices.Max(b.TimeMS)
	} else {
		for _, ms := range b.FrameMS {
			to += float64(ms)
		}
	}
	if first || from < r.FromMS {
		r.FromMS = from
	}
	r.ToMS = max(r.ToMS, to)
}

// checkDates warns of impossible dates, and takes back the warning of one that was corrected.
func (r *run) checkDates() {
	out := &r.record.Run
	out.Warnings = slices.DeleteFunc(slices.Clone(out.Warnings), func(w string) bool { return strings.HasPrefix(w, model.WrongDatePrefix) })
	for _, wrong := range out.Dates().ImpossibleDates() {
		r.warn(wrong.Warning())
	}
}

const overlapWarning = "Batches overlap: some frames were sent twice under different first_frame values. Each counts once."

func (r *run) warn(warning string) {
	if warnings := r.record.Run.Warnings; !slices.Contains(warnings, warning) {
		r.record.Run.Warnings, r.unsaved = append(slices.Clone(warnings), warning), max(r.unsaved, saveLater)
	}
}

// nextRecord brings the record up to date, as a new version.
func (r *run) nextRecord(now time.Time, cfg *rules.Config) (store.RunRecord, error) {
	out := &r.record.Run
	if !out.Expired {
		end := r.coverage.end
		if r.LastEnd != nil {
			end = max(end, *r.LastEnd)
		}
		out.Frames, out.MissingFrames = r.coverage.frames, end-r.coverage.frames
	}
	out.DurationS = (r.ToMS - r.FromMS) / 1000
	out.BudgetMS = 1000 / cfg.TargetFPS(out.Run, "")
	out.Updated = now.UTC()
	r.record.Ended = model.WallTime(out.Started, r.ToMS)
	r.record.Version++
	if !r.live() {
		r.Played = nil
	} else if r.rules != nil {
		r.Played = new(r.rules.played.distribution())
	}
	var err error
	r.record.Tracking, err = json.Marshal(r.tracking)
	return r.record, err
}

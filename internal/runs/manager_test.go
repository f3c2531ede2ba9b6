package runs

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/store/storetest"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// rig drives a manager over a real store, on a clock of its own.
type rig struct {
	*Manager
	t       *testing.T
	store   *store.Store
	now     time.Time
	leave   context.CancelFunc
	refused []string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: time.Date(2026, 3, 2, 3, 0, 0, 0, time.UTC)}
	r.store = storetest.Open(t)
	r.takeOver()
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// takeOver puts a new manager in the old one's place, as a restart does.
func (r *rig) takeOver() {
	r.Manager = NewManager(Options{
		Store: r.store, Rules: new(rules.Config), Log: slog.New(slog.NewTextHandler(r.t.Output(), nil)), Timeout: time.Minute,
		Quota: &Quota{Store: r.store, MaxLiveRuns: 2, MaxStatNames: 3}, Now: func() time.Time { return r.now },
	})
	var leaseCtx context.Context
	leaseCtx, r.leave = context.WithCancel(r.t.Context())
	r.check(r.Adopt(leaseCtx, 0))
}

func (r *rig) accept(batches ...*telemetry.Batch) {
	r.t.Helper()
	var deliveries []Delivery
	for _, b := range batches {
		deliveries = append(deliveries, Delivery{Batch: b, Queued: r.now})
	}
	r.check(r.Accept(r.t.Context(), r.now, deliveries, func(_ *telemetry.Batch, err error) { r.refused = append(r.refused, err.Error()) }))
	r.pass(time.Second, 0)
}

// pass lets time go by, some of it as silence, and does the analysis that is due.
func (r *rig) pass(elapsed, silence time.Duration) {
	r.t.Helper()
	r.now = r.now.Add(elapsed)
	r.check(r.Tick(r.t.Context(), r.now, func(int) time.Duration { return silence }))
	for r.analyseSome(r.t.Context()) {
	}
}

func (r *rig) want(state string, frames, missing uint64) model.Run {
	r.t.Helper()
	record, err := r.store.RunRecord(r.t.Context(), "r")
	r.check(err)
	if got := record.Run; got.State != state || got.Frames != frames || got.MissingFrames != missing {
		r.t.Fatalf("the run is %s with %d frames and %d missing, want %s, %d and %d", got.State, got.Frames, got.MissingFrames, state, frames, missing)
	}
	return record.Run
}

func (r *rig) findings(rule string, states ...string) []model.Finding {
	r.t.Helper()
	found, err := r.store.Findings(r.t.Context(), model.FindingFilter{Rule: []string{rule}, State: states})
	r.check(err)
	return found
}

func (r *rig) wantRefused(reason string) {
	r.t.Helper()
	if len(r.refused) != 1 || !strings.Contains(r.refused[0], reason) {
		r.t.Errorf("refused %q, want %q", r.refused, reason)
	}
	r.refused = nil
}

// second is a batch of 60 frames that each take ms.
func second(number int, ms float32, change ...func(*telemetry.Batch)) *telemetry.Batch {
	b := &telemetry.Batch{Run: telemetry.Run{ID: "r", Game: "g", TargetFPS: 60}, FirstFrame: uint64(60 * number)}
	for range 60 {
		b.FrameMS = append(b.FrameMS, ms)
	}
	for _, apply := range change {
		apply(b)
	}
	return b
}

func last(b *telemetry.Batch) { b.Last = true }

func TestARunEndsOnceEveryFrameBeforeLastIsThere(t *testing.T) {
	r := newRig(t)
	r.accept(second(0, 16), second(2, 16, last))
	r.want(model.RunLive, 120, 60)
	r.pass(time.Hour, 59*time.Second) // An hour of backlog is not silence.
	r.want(model.RunLive, 120, 60)
	r.pass(time.Second, time.Second)
	r.want(model.RunEnded, 120, 60)

	r.accept(second(1, 10))
	if run := r.want(model.RunEnded, 180, 0); run.FrameMS.Mean != 14 || run.DurationS != 2.52 {
		t.Errorf("the late batch is not in the figures: %+v", run)
	}

	r.accept(second(3, 16))
	r.want(model.RunLive, 240, 0)
	r.accept(&telemetry.Batch{Run: telemetry.Run{ID: "r", Game: "g"}, FirstFrame: 240, Last: true})
	before := r.want(model.RunEnded, 240, 0)

	r.pass(time.Minute, time.Minute)
	r.accept(second(0, 16), second(2, 16, last), &telemetry.Batch{Run: telemetry.Run{ID: "r", Game: "g"}, Last: true})
	if after := r.want(model.RunEnded, 240, 0); !after.Updated.Equal(before.Updated) {
		t.Error("repeats changed the run")
	}
}

func TestALostRunIsRevivedByLateData(t *testing.T) {
	r := newRig(t)
	r.accept(second(0, 16))
	r.pass(time.Minute, time.Minute)
	r.want(model.RunLost, 60, 0)
	if len(r.findings("run-lost")) != 1 {
		t.Fatal("no run-lost finding")
	}
	r.accept(second(1, 16))
	r.want(model.RunLive, 120, 0)
	if len(r.findings("run-lost")) != 0 || len(r.findings("run-lost", analysis.StateWithdrawn)) != 1 {
		t.Error("the run-lost finding was not withdrawn")
	}
}

func TestAnEpisodeKeepsItsIDAcrossATakeover(t *testing.T) {
	r := newRig(t)
	for number := range 5 {
		r.accept(second(number, 25))
	}
	live := r.findings("frame-overrun", analysis.StateOpen)
	if len(live) != 1 {
		t.Fatalf("live findings: %+v", live)
	}
	r.leave()
	r.accept(second(5, 25)) // The old owner must leave it to the new.
	r.takeOver()
	r.pass(time.Second, 0)
	r.want(model.RunLive, 300, 0)
	for number := 5; number < 12; number++ {
		r.accept(second(number, 25))
	}
	r.accept(second(12, 25, last))
	all := r.findings("frame-overrun", analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn)
	if len(all) != 1 || all[0].ID != live[0].ID || all[0].State != analysis.StateClosed || all[0].LastFrame != 779 {
		t.Errorf("got %+v, want %s alone, closed at the last frame", all, live[0].ID)
	}
}

func TestLimitsThatSpanBatches(t *testing.T) {
	r := newRig(t)
	stats := func(names ...string) func(*telemetry.Batch) {
		return func(b *telemetry.Batch) {
			for _, name := range names {
				b.Stats = append(b.Stats, telemetry.Stat{Name: name, Values: b.FrameMS})
			}
		}
	}
	named := func(id, game string) func(*telemetry.Batch) {
		return func(b *telemetry.Batch) { b.Run.ID, b.Run.Game = id, game }
	}
	r.accept(second(0, 16, stats("a", "b")), second(1, 16, named("r", "other")))
	r.wantRefused("belongs to the game g")
	r.takeOver()
	r.accept(second(0, 16, named("s", "g"), stats("A", "c", "d")))
	r.wantRefused("4 distinct stat names, over the limit of 3")
	r.accept(second(0, 16, named("s", "g"), stats("A", "c")), second(0, 16, named("t", "g")), second(1, 16, stats("B")))
	r.wantRefused("2 runs are live")
	r.want(model.RunLive, 120, 0)
}

func withStat(name string, value float32) func(*telemetry.Batch) {
	return func(b *telemetry.Batch) {
		b.Stats = append(b.Stats, telemetry.Stat{Name: name, Values: slices.Repeat([]float32{value}, len(b.FrameMS))})
	}
}

func (r *rig) summary() analysis.Summary {
	r.t.Helper()
	summaries, err := r.store.Summaries(r.t.Context(), []string{"r"})
	r.check(err)
	return summaries["r"]
}

func TestAReplacedBatchLeavesNoStatBehind(t *testing.T) {
	r := newRig(t)
	r.accept(second(0, 16, withStat("typo", 1), last))
	r.accept(second(0, 16, withStat("meant", 2), last))
	if stats := r.summary().Zones[0].Stats; len(stats) != 1 || stats[0].Name != "meant" {
		t.Errorf("got %+v", stats)
	}
}

func TestANewAliasDoesNotDoubleARepeatedBatch(t *testing.T) {
	r := newRig(t)
	r.accept(second(0, 16, withStat("AI/Sleeps", 5), last))
	r.opts.Aliases = alias.New(alias.Config{Stats: []alias.StatRule{{From: "AI/Sleeps", To: "sleeps/enemy"}}})
	r.accept(second(0, 16, withStat("AI/Sleeps", 5), last))
	if stats := r.summary().Zones[0].Stats; len(stats) != 1 || len(r.findings("hibernate-spike")) != 0 {
		t.Errorf("got %+v", stats)
	}
}

func TestARunWithAZoneForEveryFrameStaysSmall(t *testing.T) {
	r := newRig(t)
	for number := range 5 {
		r.accept(second(number, 16, withStat("s", 1), func(b *telemetry.Batch) {
			for frame := b.FirstFrame; frame < b.EndFrame(); frame++ {
				b.Events = append(b.Events, telemetry.Event{Frame: frame, Kind: telemetry.EventZone, Name: fmt.Sprint("cell-", frame)})
			}
			b.Last = number == 4
		}))
	}
	zones := r.summary().Zones
	if run := r.want(model.RunEnded, 300, 0); len(zones) != 257 || zones[0].Stats[0].Count != 300 || len(run.Warnings) != 1 {
		t.Errorf("%d zones, the whole run %+v, and the warnings %q", len(zones), zones[0].Stats, run.Warnings)
	}
}

func TestARelabelOutlastsLaterBatches(t *testing.T) {
	r := newRig(t)
	build := func(b *telemetry.Batch) { b.Run.Build = "typo" }
	r.accept(second(0, 16, build))
	r.pass(time.Minute, time.Minute)
	r.check(r.execute(t.Context(), command{Op: opEdit, Run: "r", Edit: api.RunEdit{Relabel: &telemetry.Run{Build: "cl-2"}}}))
	r.takeOver() // Before the analysis that the relabelling calls for.
	r.pass(time.Second, 0)
	r.want(model.RunLost, 60, 0)
	if found := r.findings("run-lost"); len(found) != 1 || found[0].Build != "cl-2" {
		t.Errorf("got %+v", found)
	}
	r.accept(second(1, 16, build, last))
	if run := r.want(model.RunEnded, 120, 0); run.Build != "cl-2" {
		t.Errorf("the build is %q", run.Build)
	}
}

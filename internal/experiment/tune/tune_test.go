package tune_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/experiment/command"
	"github.com/telemd/telemd/internal/experiment/tune"
	"github.com/telemd/telemd/internal/model"
)

func tried(o tune.Outcome, name string) model.TuneResult {
	return o.Tried[slices.IndexFunc(o.Tried, func(result model.TuneResult) bool { return result.Name == name })]
}

func wantText(t *testing.T, o tune.Outcome, parts ...string) {
	t.Helper()
	var text strings.Builder
	testenv.Check(t, o.WriteText(&text))
	for _, part := range parts {
		if !strings.Contains(text.String(), part) {
			t.Errorf("no %q in:\n%s", part, &text)
		}
	}
}

var crash = &command.Failure{Kind: command.Crashed, Command: "play", Problem: "crashed"}

func TestPoorCandidatesAreDroppedEarlyAndTheWinnerIsConfirmed(t *testing.T) {
	o := search(t, crypt().options(t, 1, "asleep<=0.5"))
	wantText(t, o, "d=28 is the cheapest that keeps asleep<=0.5: frame_ms is 10.00 ms.", "With asleep at 2.00, d=26 would cost 0.20 ms less (2.0%).",
		"Confirmed by 3 fresh runs", "d=30 cost 2.0% more", "Settings to paste:\nd=28\n")
	if poor, dear := tried(o, "d=10"), tried(o, "d=60"); poor.Runs > 2 || poor.Kept || poor.Standing != model.StandingBreaks || dear.Runs > 2 || dear.Standing != model.StandingDearer {
		t.Errorf("%+v and %+v", poor, dear)
	}
	var last []string
	for _, run := range o.Runs[len(o.Runs)-6:] {
		last = append(last, run.Stage+" "+run.Subject[2:])
	}
	if diff := cmp.Diff([]string{"confirm 28", "confirm 30", "confirm 30", "confirm 28", "confirm 28", "confirm 30"}, last); diff != "" || o.Runs[0].Stage != model.StageWarmUp {
		t.Errorf("the first run is %+v, and the last differ: %s", o.Runs[0], diff)
	}
}

func TestAWinnerThatBreaksALimitWhenConfirmedGivesWay(t *testing.T) {
	g := crypt()
	opts := g.options(t, 1, "asleep<=0.5")
	play, confirming := opts.Play, false
	opts.Progress = func(o tune.Outcome) { confirming = confirming || strings.Contains(o.Headline, "confirming") }
	opts.Play = func(ctx context.Context, candidate, repeat int) (command.Result, error) {
		result, err := play(ctx, candidate, repeat)
		if confirming && distances[candidate] == 28 {
			result.Summary.Zones[0].Stats[0].Distribution = steady(0.9)
		}
		return result, err
	}
	if o := search(t, opts); o.Best["d"] != "30" || tried(o, "d=28").Kept {
		t.Errorf("%s 28 is %+v", o.Headline, tried(o, "d=28"))
	}
}

func TestNothingKeepsTheLimits(t *testing.T) {
	o := search(t, onADesk(crypt()).options(t, 1, "asleep<=0.5", "frame_ms:p95<5"))
	encoded, err := json.Marshal(o.JSON("x", ""))
	testenv.Check(t, err)
	if o.Verdict != model.VerdictNothingKept || o.RanOut || !strings.Contains(string(encoded), `"best":null`) || len(o.Runs) > 3*len(distances) {
		t.Errorf("after %d runs: %s", len(o.Runs), encoded)
	}
}

func TestAFloorAndNoLimit(t *testing.T) {
	if o := search(t, crypt().options(t, 1, "score >= 40")); o.Best["d"] != "40" {
		t.Error(o.Headline)
	}
	if o := search(t, crypt().options(t, 1)); o.Best["d"] != "10" {
		t.Error(o.Headline)
	}
}

func TestEqualsAreCalledTiedAndTheFirstGivenWins(t *testing.T) {
	g := crypt()
	g.distances, g.cost = []float64{50, 30, 40}, func(float64) float64 { return 10 }
	wantText(t, search(t, g.options(t, 1)), "d=50 is the cheapest", "cannot tell it from: d=30; d=40")
}

func TestAMetricThatReachesZero(t *testing.T) {
	opts := crypt().options(t, 1, "frame_ms<=10.1")
	opts.Metric.Stat = "asleep"
	wantText(t, search(t, opts), "d=28 is the cheapest that keeps frame_ms<=10.1: asleep is 0.")
}

func TestFailures(t *testing.T) {
	failing := func(failure func(d float64, repeat int) error) tune.Options {
		g := crypt()
		g.failure = failure
		return g.options(t, 1, "asleep<=0.5")
	}
	when := func(holds bool, err error) error { return map[bool]error{true: err}[holds] }
	t.Run("a setting that crashes the game cannot win, and has no value", func(t *testing.T) {
		o := search(t, failing(func(d float64, _ int) error { return when(d == 28, crash) }))
		wantText(t, o, "d=30 is the cheapest", "d=28 gave no figures in 2 of 2 runs: crashed.")
		if answer := o.JSON("x", "").Tried[4]; answer.Value != nil || answer.Kept || answer.Standing != model.StandingFailed {
			t.Errorf("%+v", answer)
		}
	})
	t.Run("one crash is forgiven, and told", func(t *testing.T) {
		o := search(t, failing(func(d float64, repeat int) error { return when(d == 28 && repeat == 0, crash) }))
		wantText(t, o, "d=28 is the cheapest", "d=28 gave no figures in 1 of")
	})
	t.Run("a command that never works is given up soon", func(t *testing.T) {
		o, err := tune.Run(t.Context(), failing(func(float64, int) error { return crash }))
		if !errors.Is(err, crash) || len(o.Runs) > 4 {
			t.Errorf("after %d runs: %v", len(o.Runs), err)
		}
	})
	t.Run("skipped values are no sign of a broken command", func(t *testing.T) {
		skip := &command.Failure{Kind: command.Skipped, Problem: "exited with code 125"}
		wantText(t, search(t, failing(func(d float64, _ int) error { return when(d != 34, skip) })), "d=34 is the cheapest")
	})
	t.Run("an interruption leaves what was learned", func(t *testing.T) {
		o, err := tune.Run(t.Context(), failing(func(d float64, repeat int) error { return when(d == 28 && repeat > 0, context.Canceled) }))
		if !errors.Is(err, context.Canceled) || o.Best != nil || o.Verdict != "" || tried(o, "d=28").Runs != 1 {
			t.Errorf("%v: %+v", err, o)
		}
	})
}

func TestAWrongStatIsRefusedAfterOneRun(t *testing.T) {
	f := func(metric, keep, want string) {
		t.Helper()
		opts := crypt().options(t, 1, keep)
		opts.Metric.Stat = metric
		o, err := tune.Run(t.Context(), opts)
		if testenv.WantError(t, err, want); len(o.Runs) > 0 {
			t.Errorf("it went on for %d runs", len(o.Runs))
		}
	}
	f("frame_ms", "aslep<=1", `--keep aslep<=1: the run has no stat "aslep"; it has frame_ms, asleep`)
	f("frame", "asleep<=1", "--metric: the run has no stat")
	f("score", "asleep<=1", "more of score is better")
}

func TestAnyLimitOnRunsIsKeptAndAnswersHonestly(t *testing.T) {
	for most := 2; most <= 24; most++ {
		opts := onADesk(crypt()).options(t, uint64(most), "asleep<=0.5")
		opts.MaxRuns = most
		o := search(t, opts)
		untried := slices.ContainsFunc(o.Tried, func(result model.TuneResult) bool { return result.Standing == model.StandingUntried })
		switch {
		case o.Best == nil && o.Verdict != api.VerdictInconclusive:
			t.Errorf("with %d runs: %s", most, o.Headline)
		case o.Best != nil && (!tried(o, "d="+o.Best["d"]).Kept || untried != strings.Contains(o.Headline, "of those tried")):
			t.Errorf("with %d runs: %s", most, o.Headline)
		case untried && !o.RanOut:
			t.Errorf("with %d runs some are untried, and it would not go on", most)
		case most > len(distances) && untried:
			t.Errorf("%d runs are enough to try all", most)
		}
	}
}

func TestEveryStepCanBeStored(t *testing.T) {
	opts := onADesk(crypt()).options(t, 1, "asleep<=0.5")
	steps := 0
	opts.Progress = func(o tune.Outcome) {
		record := o.Record()
		record.ID, record.Kind, record.State = "x", model.ExperimentTune, model.ExperimentRunning
		_, err := json.Marshal(record)
		testenv.Check(t, errors.Join(err, record.Validate()))
		if steps++; o.Headline == "" || o.RunsLeft < 0 || o.RunsLeft > opts.MaxRuns-steps {
			t.Errorf("after run %d, %d are left: %s", steps, o.RunsLeft, o.Headline)
		}
	}
	if o := search(t, opts); steps != len(o.Runs) {
		t.Errorf("%d reports of %d runs", steps, len(o.Runs))
	}
}

func TestAMachineThatIsSlowerAfterAResumeMisleadsNobody(t *testing.T) {
	for resumeAt := 3; resumeAt < 15; resumeAt++ {
		g := crypt()
		g.noise = 0.005
		opts := g.options(t, 1, "asleep<=0.5")
		play, played := opts.Play, 0
		opts.Play = func(ctx context.Context, candidate, repeat int) (command.Result, error) {
			result, err := play(ctx, candidate, repeat)
			if played++; played > resumeAt {
				result.Session, result.Summary.Zones[0].FrameMS = 2, steady(1.3*result.Summary.Zones[0].FrameMS.Mean)
			}
			return result, err
		}
		if o := search(t, opts); o.Best["d"] != "28" {
			t.Errorf("resumed after %d runs: %s", resumeAt, o.Headline)
		}
	}
}

func TestTwoSettingsOfWhichOneIsWords(t *testing.T) {
	g := onADesk(crypt())
	// The fraction stands for the second setting: fine detail costs 8% more.
	g.distances = []float64{20, 20.5, 28, 28.5, 40, 40.5, 60, 60.5}
	g.cost = func(d float64) float64 { return crypt().cost(math.Floor(d)) * (1.08 - 0.16*math.Mod(d, 1)) }
	opts := g.options(t, 1, "asleep<=0.5")
	opts.Keys = []string{"d", "detail"}
	for i, d := range g.distances {
		opts.Candidates[i].Settings = map[string]string{"d": fmt.Sprint(math.Floor(d)), "detail": []string{"fine", "coarse"}[i%2]}
	}
	wantText(t, search(t, opts), "Settings to paste:\nd=28\ndetail=coarse\n")
}

func TestParseLimit(t *testing.T) {
	f := func(text, want string) {
		t.Helper()
		limit, err := tune.ParseLimit(text, "")
		got := limit.Text()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
	f("ai/asleep_in_view<=0.5", "ai/asleep_in_view<=0.5")
	f(" frame_ms:P95 < 1e2 ", "frame_ms:p95<100")
	f("cpu/TArray<FName>::Sort>=-1", "cpu/TArray<FName>::Sort>=-1")
	f("frame_ms", "in quotes")
	f("frame_ms=3", "'STAT<=X'")
	f("frame_ms=<3", "'STAT<=X'")
	f("frame_ms<=16ms", "with no unit")
	f("frame_ms<=0,5", "no number")
	f("frame_ms<=NaN", "no number")
	f("<=1", "names no stat")
	f("frame_ms:p90<=1", "not kept")
}

package daemon_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

func TestExperimentsAreKeptAsTheyGo(t *testing.T) {
	d, ctx := daemontest.Start(t), t.Context()
	listed := func(filter model.ExperimentFilter, want string) {
		t.Helper()
		ids := lists.Map(must(d.Client.Experiments(ctx, filter)), func(e model.ExperimentSummary) string { return e.ID })
		if got := strings.Join(ids, " "); got != want {
			t.Errorf("%+v lists %q, want %q", filter, got, want)
		}
	}
	done := madeup.Bisect("b", "r")
	done.Finding, done.Title = "f-1", `'); DROP TABLE x; -- ? {b:String} \`
	early := done
	early.State, early.Runs = model.ExperimentRunning, done.Runs[:1]
	for _, e := range []model.Experiment{early, madeup.AB("a", "r"), madeup.Tune("t", "r")} {
		must(0, d.Client.PutExperiment(ctx, e))
	}
	listed(model.ExperimentFilter{State: []string{model.ExperimentRunning}}, "b")

	must(0, d.Client.PutExperiment(ctx, done))
	d.Restart()
	got := must(d.Client.Experiment(ctx, "b"))
	done.Played, done.Updated = len(done.Runs), got.Updated
	if diff := cmp.Diff(done, got); diff != "" {
		t.Error(diff)
	}
	listed(model.ExperimentFilter{}, "b t a")
	listed(model.ExperimentFilter{Limit: 1, Offset: 1}, "t")
	listed(model.ExperimentFilter{State: []string{model.ExperimentRunning}}, "")
	listed(model.ExperimentFilter{Finding: []string{"f-1"}}, "b")
	wantSQL(t, d, "SELECT verdict, culprit, runs FROM experiments WHERE kind = 'bisect'", "[[found rev-2 4]]")

	must(client.Call[model.ExperimentSummary](ctx, d.Client, client.Request{Method: http.MethodDelete, Path: "/experiments/t"}))
	listed(model.ExperimentFilter{}, "b a")

	for reason, spoil := range map[string]func(*model.Experiment){
		"letters, digits":   func(e *model.Experiment) { e.ID = "a b" },
		"ab, bisect or":     func(e *model.Experiment) { e.Kind = "other" },
		`needs the key`:     func(e *model.Experiment) { e.Tune = nil },
		"running, done or":  func(e *model.Experiment) { e.State = "" },
		"give one for each": func(e *model.Experiment) { e.Tune.Limits = nil },
	} {
		e := madeup.Tune("bad", "r")
		spoil(&e)
		if err := d.Client.PutExperiment(ctx, e); !client.IsStatus(err, http.StatusBadRequest) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

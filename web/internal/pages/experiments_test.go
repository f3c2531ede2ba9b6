package pages_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
)

func TestExperimentPages(t *testing.T) {
	d := daemontest.Start(t)
	wantAnswer(t, d, "/experiments", http.StatusOK, "No experiments yet", "telemd tune")
	wantAnswer(t, d, "/experiments/none", http.StatusNotFound, "there is no experiment")
	show := func(t *testing.T, e model.Experiment, texts ...string) string {
		t.Helper()
		testenv.Check(t, d.Client.PutExperiment(t.Context(), e))
		page := wantAnswer(t, d, "/experiments/"+e.ID, http.StatusOK, append(texts, "</html>")...)
		for _, unwritten := range []string{"ZgotmplZ", "NaN", "Inf%", "%!", "<img src=x"} {
			if strings.Contains(page, unwritten) {
				t.Errorf("the page of %s holds %s", e.ID, unwritten)
			}
		}
		return page
	}

	t.Run("each kind shows its answer, and links to its runs", func(t *testing.T) {
		show(t, madeup.AB("ab", "r1"), "B is 10% slower", "tolerance", `href="/runs/r1"`, "/compare?a=r1")
		show(t, madeup.Bisect("bisect", "r2"), "98.0%", ">culprit<", "cpu/ai", `href="/runs/r2"`)
		show(t, madeup.Tune("tune", "r3"), "against ai/asleep_in_view", `id="settings">distance=20`, "breaks-limit", `href="/runs/r3"`)
		if list := wantAnswer(t, d, "/experiments?kind=tune", http.StatusOK, "/experiments/tune"); strings.Contains(list, "/experiments/bisect") {
			t.Error("the filter let a bisect through")
		}
	})
	t.Run("one that has just begun has no figures, and refreshes", func(t *testing.T) {
		for _, e := range []model.Experiment{madeup.AB("ab-0", ""), madeup.Bisect("bisect-0", ""), madeup.Tune("tune-0", "")} {
			e.State, e.Verdict, e.Runs, e.SecondsLeft = model.ExperimentRunning, "", nil, 90
			e.AB, e.Bisect, e.Tune = &model.PairedTest{}, &model.Bisection{}, &model.Tuning{Tried: []model.TuneResult{{Standing: model.StandingUntried}}}
			show(t, e, "data-refresh", "Time left")
		}
	})
	t.Run("figures that are all 0 can be drawn", func(t *testing.T) {
		ab, tune := madeup.AB("ab-flat", ""), madeup.Tune("tune-flat", "")
		ab.AB.Pairs = []model.Pair{{}, {}}
		for i := range tune.Tune.Tried {
			tune.Tune.Tried[i].Value, tune.Tune.Tried[i].Margin, tune.Tune.Tried[i].Limits = 0, 0, []float64{0}
		}
		show(t, ab, "<circle")
		show(t, tune, "<circle")
	})
	t.Run("charts show runs as they were judged, and tables as timed", func(t *testing.T) {
		e := madeup.AB("ab-busy", "")
		pair := model.Pair{A: model.ExperimentRun{Subject: "a", Value: 31, Adjusted: 20}, B: model.ExperimentRun{Subject: "b", Value: 17, Adjusted: 22}}
		e.Runs, e.AB.Pairs = []model.ExperimentRun{pair.A, pair.B}, []model.Pair{pair}
		show(t, e, "usual speed", "B: 22.00", ">17.00<")
	})
	t.Run("a long bisect lists only the revisions that matter", func(t *testing.T) {
		e := madeup.Bisect("long", "")
		for i := range 2000 {
			e.Bisect.Revisions = append(e.Bisect.Revisions, model.Revision{Revision: fmt.Sprint("later-", i)})
		}
		if page := show(t, e, "1,999 revisions not played", "later-1999"); len(page) > 50_000 {
			t.Errorf("the page has %d bytes", len(page))
		}
	})
	t.Run("users' text stays text", func(t *testing.T) {
		bisect, tune := madeup.Bisect("bisect-text", ""), madeup.Tune("tune-text", "")
		bisect.Title, bisect.Headline, bisect.Commands = hostile, hostile, []string{hostile}
		bisect.Bisect.Revisions[1] = model.Revision{Revision: hostile, Title: hostile, Author: hostile, Skipped: hostile}
		tune.Tune.Tried[0].Name, tune.Tune.Best["distance"], tune.Tune.Limits[0].Metric, tune.Notes = hostile, hostile, hostile, []string{hostile}
		show(t, bisect, "&lt;script&gt;")
		show(t, tune, "&lt;script&gt;")
	})
	t.Run("a regression gives the command, and then the answer", func(t *testing.T) {
		finding := sendNightlies(t, d, "keep", "yard").ID
		wantAnswer(t, d, "/findings/"+finding, http.StatusOK, "telemd bisect --finding "+finding)
		e := madeup.Bisect("answer", "")
		e.Finding = finding
		show(t, e, `href="/findings/`+finding)
		wantAnswer(t, d, "/findings/"+finding, http.StatusOK, "/experiments/answer", e.Headline)
	})
}

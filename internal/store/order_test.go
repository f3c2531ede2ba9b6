package store

import (
	"slices"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
)

func TestBuildsHaveOneOrder(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	// The runs of cl-8 disagree on its build time, and cl-9 ties with cl-10.
	records := []RunRecord{nightly("a", "cl-8", 9), nightly("b", "cl-8", 9), nightly("c", "cl-9", 9), nightly("d", "cl-10", 9), nightly("e", "cl-11", 4)}
	var findings []model.Finding
	for i, built := range []int{1, 5, 2, 2} {
		records[i].Run.BuildTime = day(built)
	}
	for _, r := range records {
		findings = append(findings, model.Finding{Time: day(9), EndTime: day(9), Updated: day(9), Finding: analysis.Finding{
			ID: "f-" + r.Run.ID, Problem: "p", Run: r.Run.ID, Game: "keep", Build: r.Run.Build, State: analysis.StateClosed,
		}})
	}
	f.put(records...)
	check(t, f.PutFindings(ctx, findings))

	newestFirst := []string{"cl-11", "cl-10", "cl-9", "cl-8"}
	same(t, "listed builds", must(f.Distinct(ctx, "build", model.RunFilter{})), newestFirst)
	var kept []string
	for _, run := range f.history(HistoryFilter{Builds: 2}) {
		kept = append(kept, run.Build)
	}
	slices.Sort(kept)
	same(t, "the newest two in history", kept, []string{"cl-10", "cl-11"})
	same(t, "the place of cl-8", must(f.BuildOrder(ctx, newestFirst))[GameBuild{"keep", "cl-8"}], day(1))
	problem := must(f.Problems(ctx, model.ProblemFilter{}))[0]
	same(t, "a problem's first and last builds", []string{problem.FirstBuild, problem.LastBuild}, []string{"cl-8", "cl-11"})
}

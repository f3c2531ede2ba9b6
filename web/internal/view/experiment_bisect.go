package view

import (
	"fmt"
	"regexp"

	"github.com/telemd/telemd/internal/model"
)

// RevisionRow is a revision of a bisect, with its runs.
type RevisionRow struct {
	model.Revision
	Place int
	// End is "good" or "bad" at the ends of the range.
	End  string
	Bar  Bar
	Runs []model.ExperimentRun
	// Before counts the revisions left out of the table since the last row.
	Before int
}

// RevisionRows lists a bisect's revisions. Of a long range it keeps those that were played, skipped or are suspects.
func RevisionRows(e model.Experiment) (rows []RevisionRow) {
	const allUpTo, suspect = 12, 0.01
	revisions, runs, leftOut := e.Bisect.Revisions, runsBySubject(e), 0
	for i, revision := range revisions {
		row := RevisionRow{Revision: revision, Place: i, Bar: NewBar(0, revision.Probability, 0, 1, revisionClass(revision)), Runs: runs[revision.Revision], Before: leftOut}
		switch i {
		case 0:
			row.End = "good"
		case len(revisions) - 1:
			row.End = "bad"
		}
		if len(revisions) <= allUpTo || row.End != "" || len(row.Runs) > 0 || revision.Skipped != "" || revision.Culprit || revision.Probability >= suspect {
			rows, leftOut = append(rows, row), 0
		} else {
			leftOut++
		}
	}
	return rows
}

func revisionClass(revision model.Revision) string {
	if revision.Culprit {
		return "c5"
	}
	return "c0"
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// shortRevision abbreviates a commit's hash, and leaves a changelist or a path as it is.
func shortRevision(revision string) string {
	if commitHash.MatchString(revision) {
		return revision[:8]
	}
	return revision
}

// lastLetters keeps the end of a name, which is where the paths of archived builds differ.
func lastLetters(name string, most int) string {
	letters := []rune(name)
	if len(letters) <= most {
		return name
	}
	return "…" + string(letters[len(letters)-most+1:])
}

// BisectCharts draws the probability by revision, and what each one measured.
func BisectCharts(e model.Experiment) []*Scatter {
	const longestTick, visible = 12, 0.002
	e, title := asJudged(e)
	revisions, runs := e.Bisect.Revisions, runsBySubject(e)
	if len(revisions) == 0 {
		return nil
	}
	var values []float64
	for _, run := range e.Runs {
		if run.Problem == "" {
			values = append(values, run.Value)
		}
	}
	names, likeliest := make([]string, len(revisions)), 0.01
	for i, revision := range revisions {
		names[i], likeliest = lastLetters(shortRevision(revision.Revision), longestTick), max(likeliest, revision.Probability)
	}
	const order = "revision, from the good end to the bad"
	belief := newScatter("Probability of being the first slow revision, %", order, axisOfPlaces(len(revisions)), axis{0, 112 * likeliest})
	measured := newScatter(title, order, axisOfPlaces(len(revisions)), axisOver(values...))
	belief.tickPlaces(names)
	measured.tickPlaces(names)
	for i, revision := range revisions {
		x, name, row := float64(i), shortRevision(revision.Revision), fmt.Sprint("#revision-", i)
		if revision.Skipped != "" {
			belief.column(x-0.5, 0, x+0.5, belief.y.high, "band c7", name+" is skipped: "+revision.Skipped, row)
		}
		if revision.Probability >= visible*likeliest {
			belief.column(x-0.42, 0, x+0.42, 100*revision.Probability, revisionClass(revision), fmt.Sprintf("%s: %.1f%%. %s", name, 100*revision.Probability, revision.Title), row)
		}
		if revision.Culprit {
			belief.label(x, 100*revision.Probability, aboveLine, names[i])
			measured.line(x-0.5, measured.y.low, x-0.5, measured.y.high, "budget")
		}
		for _, run := range runs[revision.Revision] {
			if run.Problem == "" {
				measured.dot(x, run.Value, runClass(run, revisionClass(revision)), name+": "+amount(run.Value, e.Unit)+" "+run.Stage, runLink(run))
			}
		}
	}
	return []*Scatter{belief, measured}
}

// runClass hollows out a warm-up run, which does not count.
func runClass(run model.ExperimentRun, class string) string {
	if run.Stage == model.StageWarmUp {
		return class + " hollow"
	}
	return class
}

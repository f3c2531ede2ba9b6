package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// Each text is stored in every kind of field, and must then find its own run and no other.
func TestTextStaysText(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	texts := []string{`' OR 1 = 1 --`, `ends in \`, "? $1 @name {table} {x:String}", "%s %[1]d 100%", "a\nb\x00c;\n", "`naïve` \"洞窟\" \xff"}
	for i, text := range texts {
		id := fmt.Sprint("r", i)
		b := batch(id, 0, 1, telemetry.Event{Kind: "marker", Name: text, Attrs: map[string]string{text: text}})
		b.Zone, b.Stats[0].Name = text, text
		record := nightly(id, text, i)
		record.Stats, record.Run.Branch, record.Run.Device, record.Run.Labels = f.write(b).Stats, text, text, map[string]string{text: text}
		f.put(record)
		check(t, f.PutFindings(ctx, []model.Finding{{Time: day(i), EndTime: day(i), Updated: day(i), Finding: analysis.Finding{
			ID: "f" + id, Problem: "p" + id, Run: id, Game: "keep", Build: text, Device: text, Zone: text, State: analysis.StateOpen,
		}}}))
		check(t, f.PutAttachment(ctx, model.Attachment{Run: id, ID: text, Added: day(i)}, []byte(text)))
		check(t, f.PutAlertState(ctx, text, []byte(text)))
	}
	for i, text := range texts {
		id, only := fmt.Sprint("r", i), []string{text}
		record := must(f.RunRecord(ctx, id))
		same(t, "labels", record.Run.Labels, map[string]string{text: text})
		same(t, "runs", idsOf(must(f.Runs(ctx, model.RunFilter{Build: only, Device: only, Limit: 9}))), []string{id})
		same(t, "builds", must(f.Distinct(ctx, "build", model.RunFilter{Branch: only})), only)
		history := f.history(HistoryFilter{Builds: 9, Runs: model.RunFilter{Branch: only}})
		same(t, "history", idsOf(history), []string{id})
		same(t, "the build's place", history[0].BuildTime, day(i))
		// A shift is JSON, and no batch with broken UTF-8 is let in.
		record.Run.Branch = strings.ToValidUTF8(text, "")
		branch := model.BranchKey{Game: record.Run.Game, Branch: record.Run.Branch}
		check(t, f.PutShifts(ctx, []model.ShiftRecord{{Series: model.SeriesKeyOf(record.Run.Run).Series(), Shift: model.Shift{Finding: id}}}))
		same(t, "shifts", len(must(f.BranchShifts(ctx, branch))[branch]), 1)
		r := must(f.Recording(ctx, record, only))
		same(t, "zone and stat", []string{r.Spans[0].Zone, r.Stats[0].Name}, []string{text, text})
		same(t, "events", must(f.Events(ctx, id, model.EventFilter{Name: only}))[0].Attrs, map[string]string{text: text})
		same(t, "findings", len(must(f.Findings(ctx, model.FindingFilter{Zone: only}))), 1)
		problems := must(f.Problems(ctx, model.ProblemFilter{Build: only, Device: only}))
		same(t, "problems", fmt.Sprint(len(problems), problems[0].LastBuild), fmt.Sprint(1, text))
		same(t, "alert state", must(f.AlertState(ctx, text)), []byte(text))
		_, content, err := f.Attachment(ctx, id, text)
		check(t, err)
		same(t, "attachment", content, []byte(text))
		same(t, "runs with it as their id", must(f.RunRecords(ctx, only)), nil)
	}
	check(t, f.DeleteRun(ctx, texts[0]))
	same(t, "runs left", len(must(f.Runs(ctx, model.RunFilter{}))), len(texts))
}

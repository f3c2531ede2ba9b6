package pages_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/demo"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// startWithFleet stores the demo's open playtest many times over, each run on a machine
// of its own, with all the settings of a simulated game, and every fourth with a hitch.
func startWithFleet(b *testing.B, runs int) *daemontest.Daemon {
	d, now := daemontest.Start(b), time.Now()
	defined, err := sim.Settings("dungeon", "pc")
	if err != nil {
		b.Fatal(err)
	}
	played := demo.Full(now).Fleet()
	summaries := make([]analysis.Summary, len(played))
	for i, batch := range played {
		var recording analysis.Recording
		recording.Append(batch)
		summaries[i] = recording.Summarize(analysis.SummaryOptions{})
		for at, setting := range defined {
			batch.Run.Settings[setting.Name] = fmt.Sprint(i % (1 + at%4))
		}
	}
	for from := 0; from < runs; from += 1000 {
		var (
			records  []store.RunRecord
			findings []model.Finding
			figures  = map[string]analysis.Summary{}
		)
		for i := from; i < from+1000; i++ {
			run, summary := played[i%len(played)].Run, summaries[i%len(played)]
			run.ID, run.Machine, run.Role = fmt.Sprint("run-", i), fmt.Sprint("pc-", i), telemetry.RoleClient
			records = append(records, store.RunRecord{Ended: now, LastArrived: now, Version: 1, Run: model.Run{
				Run: run, State: model.RunEnded, FrameMS: summary.Zones[0].FrameMS, BudgetMS: 1000.0 / 60, Arrived: now, Updated: now,
			}})
			figures[run.ID] = summary
			if i%4 == 0 {
				findings = append(findings, model.Finding{Time: now, EndTime: now, Updated: now, Finding: analysis.Finding{
					ID: "f-" + run.ID, Run: run.ID, Game: run.Game, Rule: "hitch", State: analysis.StateClosed, Causes: []analysis.Cause{{Name: "cpu/enemy"}},
				}})
			}
		}
		db, ctx := d.Query.Store, b.Context()
		if err := errors.Join(db.PutRuns(ctx, records), db.PutSummaries(ctx, figures), db.PutFindings(ctx, findings)); err != nil {
			b.Fatal(err)
		}
	}
	b.Logf("%d runs, each with %d settings", runs, len(played[0].Run.Settings))
	return d
}

// BenchmarkFleet fetches the page in turn from a daemon with 2,000 runs and from one with 20,000.
func BenchmarkFleet(b *testing.B) {
	few, many := startWithFleet(b, 2000), startWithFleet(b, 20_000)
	wantAnswer(b, many, "/fleet", http.StatusOK, "of 20,000 runs", "2,800 of 2,800 slow")
	for _, by := range []string{"gpu", "machine"} {
		b.Run("by="+by, func(b *testing.B) {
			var short, long []time.Duration
			for b.Loop() {
				short, long = append(short, timeGet(b, few, "/fleet?by="+by)), append(long, timeGet(b, many, "/fleet?by="+by))
			}
			b.ReportMetric(medianMS(short), "few-ms")
			b.ReportMetric(medianMS(long), "many-ms")
			b.ReportMetric(medianMS(long)/medianMS(short), "ratio")
		})
	}
}

package pages_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

func medianMS(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

func timeGet(b *testing.B, d *daemontest.Daemon, addresses ...string) time.Duration {
	began := time.Now()
	for _, address := range addresses {
		wantAnswer(b, d, address, http.StatusOK)
	}
	return time.Since(began)
}

// BenchmarkHourRun times what a browser fetches to show an hour at 60 fps or
// more: the page, and then the timeline of all its lanes.
func BenchmarkHourRun(b *testing.B) {
	d := daemontest.Start(b)
	game := sim.Options{Scenario: "dungeon", Device: "pc", Seconds: 3600, Set: map[string]string{"frame.cap_fps": "60"}, Run: telemetry.Run{ID: "hour"}}
	if err := sim.Run(b.Context(), game, d.Client.Sink(b.Context())); err != nil {
		b.Fatal(err)
	}
	run := d.WaitFinal("hour")[0]

	var page struct{ Lanes []struct{ Stats []string } }
	embedded := regexp.MustCompile(`data-page="([^"]*)"`).FindStringSubmatch(wantAnswer(b, d, "/runs/hour", http.StatusOK))[1]
	if err := json.Unmarshal([]byte(html.UnescapeString(embedded)), &page); err != nil {
		b.Fatal(err)
	}
	request := api.TimelineRequest{Points: 820, Figure: []string{"max", "slowest"}}
	for _, lane := range page.Lanes {
		request.Stat = append(request.Stat, lane.Stats...)
	}
	timeline := "/api/v1/runs/hour/timeline?" + api.EncodeQuery(request).Encode()

	var pages, timelines, zooms, both []time.Duration
	for b.Loop() {
		// An edit makes the daemon forget the run, so that every view is a first one.
		if _, err := d.Client.EditRun(b.Context(), "hour", api.RunEdit{Pinned: new(true)}); err != nil {
			b.Fatal(err)
		}
		pages, timelines = append(pages, timeGet(b, d, "/runs/hour")), append(timelines, timeGet(b, d, timeline))
		both = append(both, pages[len(pages)-1]+timelines[len(timelines)-1])
		zooms = append(zooms, timeGet(b, d, timeline+"&from_ms=1800000&to_ms=1810000"))
	}
	b.ReportMetric(float64(run.Frames), "frames")
	b.ReportMetric(float64(len(request.Stat)), "stats")
	b.ReportMetric(medianMS(pages), "page-ms")
	b.ReportMetric(medianMS(timelines), "timeline-ms")
	b.ReportMetric(medianMS(both), "ready-ms")
	b.ReportMetric(medianMS(zooms), "zoom-ms")
}

// startWithNightlies starts a daemon that holds two runs on each of two devices
// for every night. One run in ten has a hitch, and so a finding.
func startWithNightlies(b *testing.B, nights int) *daemontest.Daemon {
	d := daemontest.Start(b)
	var batches []*telemetry.Batch
	var ids []string
	for i := range 4 * nights {
		w := newWalk(fmt.Sprint("run-", i))
		w.run.Kind, w.run.Build, w.run.Device = telemetry.KindNightly, fmt.Sprint("n", i/4), []string{"deck", "switch"}[i%2]
		w.run.Started = w.run.Started.Add(time.Duration(i/4-nights) * 24 * time.Hour)
		w.spike, w.addedMS = i%10 == 0, float32(i*7%5)/50
		// Each wait has a deadline, so a long history goes in parts.
		batches, ids = append(batches, w.whole()), append(ids, w.run.ID)
		if len(ids) == 80 || i == 4*nights-1 {
			d.Send(batches...)
			d.WaitFinal(ids...)
			batches, ids = nil, nil
		}
	}
	testenv.Eventually(b, "the history to be judged", func() bool {
		builds := get[[]model.Build](b, d, "/builds", model.BuildFilter{Limit: 1})
		return len(builds) == 1 && builds[0].Runs == 4 && builds[0].Build == fmt.Sprint("n", nights-1) && builds[0].Verdict != ""
	})
	return d
}

// BenchmarkTenTimesTheRuns fetches each list in turn from a daemon with 240
// runs and from one with 2,400, and reports the ratio of the median times.
func BenchmarkTenTimesTheRuns(b *testing.B) {
	few, many := startWithNightlies(b, 60), startWithNightlies(b, 600)
	for _, address := range []string{"/", "/runs", "/findings", "/builds"} {
		b.Run("page="+strings.TrimPrefix(address, "/"), func(b *testing.B) {
			var short, long []time.Duration
			for b.Loop() {
				short, long = append(short, timeGet(b, few, address)), append(long, timeGet(b, many, address))
			}
			b.ReportMetric(medianMS(short), "few-ms")
			b.ReportMetric(medianMS(long), "many-ms")
			b.ReportMetric(medianMS(long)/medianMS(short), "ratio")
		})
	}
}

// BenchmarkLivePoll times one poll of the live view, which all watchers share, with 1,000 games playing.
func BenchmarkLivePoll(b *testing.B) {
	const games = 1000
	d := daemontest.Start(b)
	var batches []*telemetry.Batch
	for i := range games {
		whole := newWalk(fmt.Sprint("game-", i)).whole()
		whole.Last = false
		batches = append(batches, whole)
	}
	d.Send(batches...)
	var polls []time.Duration
	for b.Loop() {
		polls = append(polls, timeGet(b, d, "/api/v1/live"))
	}
	b.ReportMetric(float64(get[api.Live](b, d, "/live", nil).Total), "games")
	b.ReportMetric(medianMS(polls), "poll-ms")
}

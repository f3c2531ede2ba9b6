package daemon_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestALongLiveRunIsFollowedWithoutReadingItAgain(t *testing.T) {
	t.Parallel()
	const size, batches = 3_000, 40
	d := daemontest.Start(t)
	batch := func(i int, ms float32) *telemetry.Batch {
		return &telemetry.Batch{
			Run: telemetry.Run{ID: "soak", Game: "soak"}, FirstFrame: uint64(i * size), StartMS: float64(i * size * 10),
			FrameMS: slices.Repeat([]float32{10}, size), Stats: []telemetry.Stat{{Name: "cpu/ai", Values: slices.Repeat([]float32{ms}, size)}},
		}
	}
	var played []*telemetry.Batch
	for i := range batches {
		// The last five minutes are ten batches.
		played = append(played, batch(i, []float32{1.25, 1.25, 1.75, 4.75}[i/10]))
	}
	d.Send(played...)

	if saved := d.SQL("SELECT JSONExtractUInt(tracking, 'played', 'count') FROM run_records FINAL"); fmt.Sprint(saved[0][0]) != fmt.Sprint(size*batches) {
		t.Errorf("the record has the figures of %v frames", saved)
	}
	runs, err := d.Client.Runs(t.Context(), model.RunFilter{})
	testenv.Check(t, err)
	if got := runs[0].FrameMS; runs[0].State != model.RunLive || got.Count != size*batches || math.Abs(got.P95-10) > 1e-6 {
		t.Errorf("the list has %+v", runs[0])
	}
	const meanAndMedian = `<td class="num">%s</td><td class="num">%s</td>`
	for query, want := range map[string][]string{
		"":            {"last 5 minutes", fmt.Sprintf(meanAndMedian, "4.75", "4.75")},
		"?whole=true": {">whole run<", fmt.Sprintf(meanAndMedian, "2.25", "1.50")},
	} {
		page := pageText(t, d.URL()+"/runs/soak"+query)
		if !strings.Contains(page, want[0]) || !strings.Contains(page, want[1]) {
			t.Errorf("the page %q lacks one of %q", query, want)
		}
	}

	// The timeline gains what follows it, a gap, and then what fills the gap.
	for _, step := range []struct{ batch, gaps int }{{batches, 0}, {batches + 2, 1}, {batches + 3, 1}, {batches + 1, 0}} {
		d.Send(batch(step.batch, float32(step.batch)))
		request := api.TimelineRequest{FromFrame: uint64(step.batch * size), ToFrame: uint64(step.batch*size + 1), Stat: []string{"cpu/ai"}}
		near, err := client.Get[api.Timeline](t.Context(), d.Client, "/runs/soak/timeline", request)
		testenv.Check(t, err)
		all, err := client.Get[api.Timeline](t.Context(), d.Client, "/runs/soak/timeline", nil)
		testenv.Check(t, err)
		if len(near.Frame) != 2 || near.Series[1].Mean[0] != float32(step.batch) || len(all.Gaps) != step.gaps {
			t.Errorf("after batch %d: %+v, with the gaps %+v", step.batch, near, all.Gaps)
		}
	}
}

func pageText(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	testenv.Check(t, err)
	response, err := http.DefaultClient.Do(request)
	testenv.Check(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	testenv.Check(t, err)
	return string(text)
}

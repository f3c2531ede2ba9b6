package daemon_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// stored is all that a user can see of a run, but for its id.
func stored(t *testing.T, d *daemontest.Daemon, id string) []any {
	run := d.WaitFinal(id)[0]
	seen := []any{run.State, run.Frames, run.MissingFrames, run.FrameMS, run.DurationS, must(d.Client.Run(t.Context(), id)).Summary}
	for _, query := range []string{
		"SELECT count(), sum(cityHash64(frame, time, zone, phase, frame_ms)) FROM frames WHERE run_id = '%s'",
		"SELECT count(), sum(cityHash64(frame, time, zone, phase, name, value)) FROM stats WHERE run_id = '%s'",
		"SELECT frame, time, kind, name, entity, attrs FROM events WHERE run_id = '%s' ORDER BY frame",
		"SELECT problem_id, rule, state, title, detail, causes, first_frame, last_frame, time FROM findings WHERE run_id = '%s' AND state != 'withdrawn' ORDER BY rule, first_frame",
	} {
		seen = append(seen, d.SQL(fmt.Sprintf(query, id)))
	}
	return seen
}

func TestWhatIsStoredDoesNotDependOnHowItArrived(t *testing.T) {
	d := daemontest.Start(t)
	d.Send(troubledRun("plain", 60)...)
	want := stored(t, d, "plain")
	wantSQL(t, d, "SELECT rule, zone, state FROM findings ORDER BY rule", "[[frame-overrun crypt closed] [hibernate-spike forest closed] [hitch forest closed]]")

	for seed := range uint64(3) {
		random, id := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("shuffled", seed)
		batches := troubledRun(id, 30+random.IntN(200))
		batches = append(batches, batches...)
		random.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] })
		for some := range slices.Chunk(batches, len(batches)/3) {
			d.Send(some...)
		}
		if diff := cmp.Diff(want, stored(t, d, id)); diff != "" {
			t.Errorf("shuffled and sent twice, seed %d: %s", seed, diff)
		}
	}

	d.Send(troubledRun("recut", 70)...)
	d.Send(troubledRun("recut", 100)...)
	if diff := cmp.Diff(want, stored(t, d, "recut")); diff != "" {
		t.Errorf("cut two ways: %s", diff)
	}
	wantSQL(t, d, "SELECT run_id FROM runs WHERE notEmpty(warnings)", "[[recut]]")

	interrupted := troubledRun("restarted", 60)
	d.Send(interrupted[:16]...)
	wantSQL(t, d, "SELECT state FROM findings WHERE run_id = 'restarted' AND rule = 'frame-overrun'", "[[open]]")
	d.Restart()
	d.Send(interrupted[15:]...)
	for _, id := range []string{"restarted", "plain"} {
		if diff := cmp.Diff(want, stored(t, d, id)); diff != "" {
			t.Errorf("%s, after a restart in mid-episode: %s", id, diff)
		}
	}
}

func TestBadBatchesOverNATSAreCountedAndBlockNothing(t *testing.T) {
	d := daemontest.Start(t)
	conn := must(nats.Connect(d.NATSURL()))
	defer conn.Close()
	example := must(os.ReadFile("../../telemetry/testdata/v1/stairs.json"))
	reasons := map[string]string{
		"telemd.v1.keep.r-7f3a": "bad JSON", "telemd.v1.keep.r.1": "neither may hold a dot", "telemd.v1.keep": "telemd.v1.<game>.<run id>",
		"telemd.v1.keep.other": "publish it to telemd.v1.keep.r-7f3a",
	}
	for subject := range reasons {
		body := example
		if subject == "telemd.v1.keep.r-7f3a" {
			body = example[:100]
		}
		must(0, conn.Publish(subject, body))
	}
	must(0, conn.Publish("telemd.v1.keep.r-7f3a", example))
	must(0, conn.Publish("telemd.v1.keep.r-7f3a", example))

	var status api.Status
	testenv.Eventually(t, "the refusals and the finding", func() bool {
		status = must(d.Client.Status(t.Context()))
		return status.RefusedTotal == 4 && status.Queue.Batches == 0 && len(d.Findings(model.FindingFilter{Rule: []string{"hibernate-spike"}})) == 1
	})
	for _, refusal := range status.Refused {
		if want := reasons[refusal.Subject]; want == "" || !strings.Contains(refusal.Reason, want) {
			t.Errorf("%s was refused with %q, want %q", refusal.Subject, refusal.Reason, want)
		}
	}
	run := must(d.Client.Runs(t.Context(), model.RunFilter{}))[0]
	if run.State != model.RunLive || run.Frames != 3 || run.MissingFrames != 1020 || run.FrameMS.Max != 71 || run.Hardware.GPU != "VANGOGH" {
		t.Errorf("got %+v", run)
	}
}

func TestBadBatchesOverHTTPAreRefusedAtOnce(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "limits: {live_runs: 1, stat_names: 4}"))
	d.Send(troubledRun("r", 60)[0])
	refused := func(body string, status int, reason string) {
		t.Helper()
		_, err := client.Call[api.Accepted](t.Context(), d.Client, client.Request{Method: http.MethodPost, Path: "/batches", Body: strings.NewReader(body)})
		if !client.IsStatus(err, status) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.60s: got %v, want %d %q", body, err, status, reason)
		}
	}
	refused(`{"run": {"id": "r", "game": "keep"}, "frame_ms": [-1]}`, http.StatusBadRequest, "frame_ms[0]")
	refused(string(bytes.Repeat([]byte(" "), 3*telemetry.MaxBatchBytes)), http.StatusRequestEntityTooLarge, "fewer frames")
	refused(`{"run": {"id": "r", "game": "other"}, "frame_ms": [1]}`, http.StatusConflict, "belongs to the game keep")
	refused(`{"run": {"id": "s", "game": "keep"}, "frame_ms": [1]}`, http.StatusTooManyRequests, "limits.live_runs")
	refused(`{"run": {"id": "r", "game": "keep"}, "first_frame": 60, "frame_ms": [1], "stats": [{"name": "fifth", "values": [1]}]}`,
		http.StatusUnprocessableEntity, "limits.stat_names")
	testenv.Eventually(t, "the refusals to be counted", func() bool { return must(d.Client.Status(t.Context())).RefusedTotal == 5 })
}

func TestWhatHTTPAcceptsNearALimitIsStored(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "limits: {live_runs: 3}"))
	accepted := 0
	for i := range 16 {
		body := fmt.Sprintf(`{"run": {"id": "r%d", "game": "g%d"}, "first_frame": %[2]d, "frame_ms": [16]}`, i/2, i%2)
		if _, err := client.Call[api.Accepted](t.Context(), d.Client, client.Request{Method: http.MethodPost, Path: "/batches", Body: strings.NewReader(body)}); err == nil {
			accepted++
		}
	}
	d.Send()
	wantSQL(t, d, "SELECT count() FROM frames", fmt.Sprint([][]int{{accepted}}))
	if accepted == 0 {
		t.Error("no batch was accepted")
	}
}

func TestExtremeValuesPoisonNothing(t *testing.T) {
	d := daemontest.Start(t)
	for _, body := range []string{
		`{"run": {"id": "r", "game": "g", "started": "2200-12-31T23:59:59Z"}, "start_ms": 315000000000, "last": true,
			"frame_ms": [0, 0, 86400000, 0], "stats": [{"name": "gpu_ms", "values": ["Infinity", 3e38, -3e38, "-Infinity"]}]}`,
		`{"run": {"id": "zero", "game": "g"}, "frame_ms": [0, 0], "last": true}`,
		`{"run": {"id": "none", "game": "g"}, "last": true}`,
	} {
		must(client.Call[api.Accepted](t.Context(), d.Client, client.Request{Method: http.MethodPost, Path: "/batches", Body: strings.NewReader(body)}))
	}
	for _, run := range d.WaitFinal("r", "zero", "none") {
		must(d.Client.Run(t.Context(), run.ID))
		for _, warning := range run.Warnings {
			if run.ID != "r" || !strings.HasPrefix(warning, "Wrong clock?") {
				t.Errorf("run %s: %q", run.ID, warning)
			}
		}
	}
	wantSQL(t, d, "SELECT count, mean FROM summaries WHERE name = 'gpu_ms'", "[[2 0]]")
	wantSQL(t, d, "SELECT toYear(min(time)) FROM frames WHERE run_id = 'r'", "[[2210]]")
}

package daemon_test

import (
	"fmt"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestANoteIsListedWithTheWorstFrameBeforeIt(t *testing.T) {
	d := daemontest.Start(t)
	batches := troubledRun("noted", 100)
	mark := func(frame uint64, name string, attrs map[string]string) {
		b := batches[frame/100]
		b.Events = append(b.Events, telemetry.Event{Frame: frame, Kind: telemetry.EventMarker, Name: name, Attrs: attrs})
	}
	mark(100, "boss", nil)
	mark(400, "felt bad", map[string]string{"note": "it froze"})
	mark(1150, "felt bad", map[string]string{"note": ""})
	d.Send(append(batches, troubledRun("quiet", 600)...)...)
	d.WaitFinal("noted", "quiet")
	f := func(request api.MarkersRequest, want string) {
		t.Helper()
		got := ""
		for _, m := range must(client.Get[[]api.Marker](t.Context(), d.Client, "/markers", request)) {
			got += fmt.Sprintf("[%s@%s %.0f ms: %s]", m.Label, m.Zone, m.Worst.FrameMS, m.Worst.Summary)
		}
		if got != want {
			t.Errorf("%+v\n got %s\nwant %s", request, got, want)
		}
	}
	const boss, froze = "[boss@forest 15 ms: every frame kept the budget]", "[felt bad: it froze@forest 80 ms: 1 of 341 frames over budget]"
	const slow = "[felt bad@crypt 25 ms: 412 of 412 frames over budget; gpu/Water +10.0 ms]"
	f(api.MarkersRequest{}, froze+slow)
	f(api.MarkersRequest{All: true}, boss+froze+slow)
	f(api.MarkersRequest{All: true, RunFilter: model.RunFilter{Limit: 2}}, froze+slow)
	f(api.MarkersRequest{RunFilter: model.RunFilter{Offset: 1}}, slow)
	f(api.MarkersRequest{RunFilter: model.RunFilter{ID: []string{"quiet"}}}, "")
}

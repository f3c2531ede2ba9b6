package alert_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestWebhookDownAcrossADaemonRestart(t *testing.T) {
	address := testenv.FreeAddr(t)
	daemon := daemontest.Start(t, daemontest.WithConfig(t, fmt.Sprintf(`
public_url: https://telemd.example
alerts:
  group_wait: 1ms
  routes: [{type: webhook, url: "http://%s", severity: info}]`, address)))

	frames := slices.Repeat([]float32{16}, 900)
	frames[600] = 400
	daemon.Send(&telemetry.Batch{Run: telemetry.Run{ID: "r-1", Game: "keep"}, Zone: "crypt", FrameMS: frames, Last: true})
	testenv.Eventually(t, "a failed delivery", func() bool {
		routes, err := daemon.Alerts.Routes(t.Context())
		return err == nil && routes[0].Unsent == 1 && routes[0].Error != ""
	})
	if problems := daemon.Query.Status(t.Context()).Problems; len(problems) != 1 || !strings.Contains(problems[0], "Alerts are not reaching the route webhook") {
		t.Errorf("the status has the problems %q", problems)
	}
	daemon.Restart()

	heard := make(chan api.AlertMessage, 10)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	webhook := &httptest.Server{Listener: listener, Config: &http.Server{
		ReadHeaderTimeout: testenv.Patience,
		Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			var message api.AlertMessage
			_ = json.NewDecoder(r.Body).Decode(&message)
			heard <- message
		}),
	}}
	webhook.Start()
	defer webhook.Close()
	select {
	case message := <-heard:
		finding := daemon.Findings(model.FindingFilter{})[0]
		if a := message.Alerts[0]; a.Key != finding.Problem || a.Status != api.AlertFiring || a.URL != "https://telemd.example/findings/"+finding.ID {
			t.Errorf("heard %+v of %+v", a, finding)
		}
	case <-time.After(testenv.Patience):
		t.Fatal("the alert never arrived")
	}
}

package alert

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

// startAlertmanager runs one that passes every alert on to a webhook at once.
func startAlertmanager(t *testing.T, address, webhook string) (stop func()) {
	t.Helper()
	dir := t.TempDir()
	config := fmt.Sprintf(`{route: {receiver: test, group_by: ['...'], group_wait: 0s, group_interval: 100ms},
  receivers: [{name: test, webhook_configs: [{url: %q}]}]}`, webhook)
	if err := os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	program := exec.CommandContext(t.Context(), testenv.Need(t, "prometheus-alertmanager"), "--config.file", filepath.Join(dir, "config.yml"),
		"--storage.path", dir, "--web.listen-address", address, "--cluster.listen-address=")
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() { _, _ = program.Process.Kill(), program.Wait() }
	t.Cleanup(stop)
	testenv.Eventually(t, "Alertmanager to start", func() bool {
		response, err := http.Get("http://" + address + "/-/ready")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return stop
}

func TestAlertmanagerFiresAndResolves(t *testing.T) {
	address, downstream := testenv.FreeAddr(t), newReceiver(t)
	stop := startAlertmanager(t, address, downstream.URL)
	s := newFixture(t, Route{Type: typeAlertmanager, URL: "http://" + address})
	// Alertmanager reads the real clock, so this fixture has to happen just before now.
	s.Wait(-10 * time.Minute)
	s.sender.state.CaughtUp = s.Now

	heard := map[string]map[string]string{}
	passesOn := func(want string) (labels map[string]string) {
		t.Helper()
		testenv.Eventually(t, "Alertmanager to pass on "+want, func() bool {
			for _, r := range downstream.take() {
				var notice struct {
					Status       string
					CommonLabels map[string]string
				}
				s.Must(json.Unmarshal(r.body, &notice))
				heard[notice.Status+" "+notice.CommonLabels["severity"]] = notice.CommonLabels
			}
			return heard[want] != nil
		})
		labels, heard[want] = heard[want], nil
		return labels
	}

	f := s.Find(s.Play(telemetry.Run{}), analysis.Finding{Zone: hostileZone})
	s.settle()
	if labels := passesOn("firing warning"); labels["key"] != f.Problem || labels["alertname"] != "hitch" || labels["zone"] != hostileZone {
		t.Errorf("the labels are %q", labels)
	}
	s.Find(s.Play(telemetry.Run{}), analysis.Finding{Zone: hostileZone, Severity: analysis.SeverityCritical})
	s.settle()
	passesOn("resolved warning")
	passesOn("firing critical")

	stop()
	startAlertmanager(t, address, downstream.URL)
	s.after(refreshEvery)
	passesOn("firing critical")
	s.Mark(api.TriageFixed, f.Problem)
	s.settle()
	passesOn("resolved critical")

	if results := try(t, nil, s.sender.route); results[0].Error != "" {
		t.Errorf("Alertmanager refused the test alert: %s", results[0].Error)
	}
}

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestTriageFromTheCommandLine(t *testing.T) {
	webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer webhook.Close()
	d := daemontest.Start(t, daemontest.WithConfig(t, fmt.Sprintf(`alerts:
  group_wait: 1ms
  routes: [{type: webhook, url: %q, severity: info}, {type: slack, url: "http://%s", game: [other]}]`, webhook.URL, testenv.FreeAddr(t))))
	do := func(args ...string) outcome {
		t.Helper()
		o := telemd(t, append(args, "--server", d.URL())...)
		if strings.Contains(o.stdout, "\x1b") {
			t.Errorf("%v let an escape sequence through:\n%q", args, o.stdout)
		}
		return o
	}
	started := time.Now()
	hitch := func(id, build, role string) {
		frames := slices.Repeat([]float32{16}, 900)
		frames[600] = 400
		run := telemetry.Run{ID: id, Game: "keep", Build: build, Device: role, Role: role, Match: build, Started: started}
		d.Send(&telemetry.Batch{Run: run, Zone: "crypt\x1b[2J", FrameMS: frames, Last: true})
		d.WaitFinal(id)
	}
	do("problems").exits(0).prints("No problems.")
	hitch("r-server", "b1", "server")
	hitch("r-client", "b1", "client")
	var problems []model.Problem
	do("problems", "--run", "r-server", "--json").exits(0).decode(&problems)
	id := problems[0].ID
	testenv.Eventually(t, "the alert", func() bool { return strings.Contains(do("alerts").exits(0).stdout, id) })

	do("triage", id, "--owner", "ai-team", "--status", "acknowledged", "--note", "the pool", "--by", "qa").exits(0).prints("acknowledged", "ai-team")
	do("triage", id, "--fixed-in", "b2").exits(0).prints("fixed")
	do("problems", id).exits(0).prints("qa", "the pool", "fixed, in b2", "r-client", "600 (400.0 ms)", "/findings/f-")
	do("analyze", "--run", "r-server").exits(0)
	do("problems", "--status", "fixed").exits(0).prints(id)
	started = started.Add(time.Minute)
	hitch("r-later", "b2", "server")
	do("triage", id, "--owner", "").exits(0).prints("reopened", "b1 to b2")
	do("triage", "p-typo", "--status", "fixed").exits(2).warns("no problem or finding")

	var silence model.Silence
	do("silences", "add", id, "--for", "3d", "--json").exits(0).decode(&silence)
	do("problems").exits(0).prints("reopened, silenced")
	do("silences", "expire", silence.ID).exits(0)
	do("silences").exits(0).prints("No silences.")
	do("silences", "--expired").exits(0).prints("problem=" + id)
	do("silences", "add", "--zone", "crypt").exits(2).warns("how long")

	do("alerts", "test", "webhook").exits(0).prints("delivered")
	do("alerts", "test").exits(2).prints("delivered", "refused")
	do("alerts", "test", "email").exits(2).warns("no alert route")
	if rows := d.SQL("SELECT status FROM triage ORDER BY time"); fmt.Sprint(rows) != "[[acknowledged] [fixed] []]" {
		t.Errorf("the triage view holds %v", rows)
	}
}

func TestAFaultFromTheCommandLine(t *testing.T) {
	d := daemontest.Start(t)
	do := func(args ...string) outcome {
		t.Helper()
		return telemd(t, append(args, "--server", d.URL())...).exits(0)
	}
	do("sim", "--fault", "deck-profile-lost")
	var faults, flat []model.Problem
	do("problems", "--grouped", "--json").decode(&faults)
	do("problems", "--json").decode(&flat)
	if len(faults) != 1 || len(faults[0].Symptoms) < 2 || len(flat) != 1+len(faults[0].Symptoms) {
		t.Fatalf("%d problems are listed as %+v", len(flat), faults)
	}
	cause, symptom := faults[0].ID, faults[0].Symptoms[0].ID
	do("problems").prints("\n"+cause, "\n  "+symptom)
	do("problems", symptom).prints("A symptom of " + cause)
	do("triage", symptom, "--status", "expected")
	do("triage", cause, "--status", "acknowledged").prints("expected (its own)").warns(symptom + " stays expected")
	do("problems", "--status", "new").prints("No problems.")
}

package cpp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/sdktest"
	"github.com/telemd/telemd/internal/model"
)

// playTheExample runs the game that the manual starts with, for a second.
func playTheExample(t *testing.T, daemon *daemontest.Daemon, example string) {
	output := sdktest.Run(t, example, "nats://"+daemon.Options.NATSListen, "1")
	var id string
	var frames uint64
	if _, err := fmt.Sscanf(output, "run %s played %d frames and dropped 0", &id, &frames); err != nil {
		t.Fatalf("%v in %q", err, output)
	}
	if run := daemon.WaitFinal(id)[0]; run.State != model.RunEnded || run.Frames != frames {
		t.Errorf("the game played %d frames, and the run is %+v", frames, run)
	}
}

// playAStall runs a game in real time, whose worker stalls three scopes deep in frame 90.
func playAStall(t *testing.T, daemon *daemontest.Daemon, scripts string) {
	sdktest.Run(t, "env", "TELEMD_RUN_ID=r-stall", "TELEMD_NATS_URL=nats://"+daemon.Options.NATSListen, scripts, "scope_stall")
	daemon.WaitFinal("r-stall")
	// A busy machine may add hitches of its own.
	findings := daemon.Findings(model.FindingFilter{Rule: []string{model.RuleHitch}})
	at := slices.IndexFunc(findings, func(f model.Finding) bool { return f.WorstFrame == 90 })
	if at < 0 {
		t.Fatalf("no finding has the stalled frame: %+v", findings)
	}
	f := findings[at]
	t.Log(f.Title, "\n", f.Detail)
	want := analysis.ScopeDetail{Thread: "worker", Path: "Jobs::Run > Nav::Update > Nav::RebuildTile", Subject: "crypt_3_7"}
	if !strings.HasSuffix(f.Title, "from Nav::RebuildTile") || f.Causes[0].Name != "scope/Nav::RebuildTile" || f.Causes[0].ScopeDetail != want || f.Causes[0].MS < 1400 {
		t.Errorf("the causes are %+v", f.Causes)
	}
}

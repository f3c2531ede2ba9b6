package cpp_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
)

// playAcrossARestart runs the example game against a daemon that stops in mid-run.
func playAcrossARestart(t *testing.T, example string) {
	daemon := daemontest.Start(t)
	game := exec.CommandContext(t.Context(), example, "nats://"+daemon.Options.NATSListen, "600")
	var output bytes.Buffer
	complaints, err := os.CreateTemp(t.TempDir(), "stderr")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = complaints.Close() }()
	game.Stdout, game.Stderr = &output, complaints
	if err := game.Start(); err != nil {
		t.Fatal(err)
	}
	complained := func() []byte {
		text, _ := os.ReadFile(complaints.Name())
		return text
	}
	stored := func() string { return fmt.Sprint(daemon.SQL("SELECT count() FROM frames")[0][0]) }

	testenv.Eventually(t, "the first frames", func() bool { return stored() != "0" })
	if err := daemon.Stop(); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the game to miss the daemon", func() bool { return len(complained()) > 0 })
	daemon.Restart()
	before := stored()
	testenv.Eventually(t, "the game to come back", func() bool { return stored() != before })
	_ = game.Process.Signal(os.Interrupt)
	if err := game.Wait(); err != nil {
		t.Fatalf("%v\n%s%s", err, &output, complained())
	}

	var id string
	var frames uint64
	if _, err := fmt.Sscanf(output.String(), "run %s played %d frames and dropped 0", &id, &frames); err != nil {
		t.Fatalf("%v in %q", err, &output)
	}
	if run := daemon.WaitFinal(id)[0]; run.State != model.RunEnded || run.Frames != frames || run.MissingFrames != 0 || stored() != fmt.Sprint(frames) {
		t.Errorf("the game played %d frames; %s are stored, and the run is %+v", frames, stored(), run)
	}
	t.Logf("all %d frames arrived; the game said: %s", frames, complained())
}

// playInAnExperiment runs a game that has its own HTTP, id and labels, with an experiment's variables.
func playInAnExperiment(t *testing.T, scripts string) {
	daemon := daemontest.Start(t)
	output := run(t, "env", "TELEMD_RUN_ID=r-pair-1", "TELEMD_NATS_URL=nats://"+daemon.Options.NATSListen,
		"TELEMD_GAME=crypt", "TELEMD_BUILD=cl-2", "TELEMD_CONFIG=", "TELEMD_KIND=bench", scripts, "every_field")
	if output != "dropped 0\n" {
		t.Fatalf("the game said %q", output)
	}
	daemon.WaitFinal("r-pair-1")
	got := fmt.Sprint(daemon.SQL("SELECT game, build, config, kind, device, frames FROM runs"))
	if want := "[[crypt cl-2 low bench deck 3]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// playAStall runs a game in real time, whose worker stalls three scopes deep in frame 90.
func playAStall(t *testing.T, scripts string) {
	daemon := daemontest.Start(t)
	run(t, "env", "TELEMD_RUN_ID=r-stall", "TELEMD_NATS_URL=nats://"+daemon.Options.NATSListen, scripts, "scope_stall")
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

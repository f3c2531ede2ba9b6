package sdk_test

import (
	"net/http/httptest"
	"testing"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

func TestAnExperimentsVariablesBeatTheOptions(t *testing.T) {
	own, experiments := &receiver{status: accept}, &receiver{status: accept}
	ownServer, experimentServer := httptest.NewServer(own), httptest.NewServer(experiments)
	defer ownServer.Close()
	defer experimentServer.Close()
	play := func() error {
		rec := connect(t, sdk.Options{URL: ownServer.URL, Run: telemetry.Run{ID: "r-own", Build: "cl-1", Config: "high", Device: "deck"}})
		endFrames(rec, 16)
		return closeRun(rec)
	}
	identity := func(r *receiver) [6]string {
		run := r.batches[0].Run
		return [6]string{run.ID, run.Game, run.Build, run.Config, run.Kind, run.Device}
	}
	for name, value := range map[string]string{
		"SERVER": experimentServer.URL, "GAME": "crypt", "BUILD": "cl-2", "CONFIG": "", "KIND": "bench", "TOKEN": "", "RUN_ID": "",
	} {
		t.Setenv("TELEMD_"+name, value)
	}

	if err := play(); err != nil {
		t.Fatal(err)
	}
	if got := identity(own); got[0] != "r-own" || got[1] != "keep" || got[2] != "cl-1" {
		t.Errorf("with no TELEMD_RUN_ID the run is %q", got)
	}

	t.Setenv("TELEMD_RUN_ID", "r-pair-1")
	if play() == nil {
		t.Error("the game's own token went to another daemon")
	}

	t.Setenv("TELEMD_TOKEN", "s3cret")
	if err := play(); err != nil {
		t.Fatal(err)
	}
	if got, want := identity(experiments), [6]string{"r-pair-1", "crypt", "cl-2", "high", "bench", "deck"}; got != want {
		t.Errorf("the run is %q, want %q", got, want)
	}
}

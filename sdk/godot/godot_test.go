// Package godot_test plays the add-on in Godot 3. sdk/conformance holds it to the promises of every SDK.
package godot_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/godottest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// game returns the command that plays a project with the add-on.
func game(t testing.TB, settings string, scripts map[string]string, env ...string) *exec.Cmd {
	program, args := godottest.Project(t, godottest.Autoload+settings, scripts)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "LANG=en_US.UTF-8"}, env...)
	return cmd
}

// play returns what the game printed, which must hold no error.
func play(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil || strings.Contains(string(output), "ERROR") {
		t.Fatalf("%v\n%.3000s", err, output)
	}
	return string(output)
}

func settings(server, id string) string {
	return fmt.Sprintf("[telemd]\nserver=%q\nrun/id=%q\n", server, id)
}

const quitSoon = "extends Node\nfunc _process(_delta):\n\tTelemd.stat(\"a\", 1)\n\tif Engine.get_idle_frames() == 30:\n\t\tget_tree().quit()\n"

func TestInGodot3(t *testing.T) {
	testenv.Need(t, "godot3-server")
	d := daemontest.Start(t)
	// want takes a query in which RUN stands for the condition that picks the run.
	want := func(t *testing.T, id, query, rows string) {
		t.Helper()
		if got := fmt.Sprint(d.SQL(strings.ReplaceAll(query, "RUN", "run_id = '"+id+"'"))); got != rows {
			t.Errorf("%s\n got %s\nwant %s", query, got, rows)
		}
	}

	t.Run("a game that never calls it", func(t *testing.T) {
		scripts := map[string]string{"main": godottest.Script(t, "hall.gd"), "crypt": godottest.Script(t, "crypt.gd")}
		output := play(t, game(t, "", scripts, "TELEMD_SERVER="+d.URL(), "TELEMD_RUN_ID=plain"))
		if strings.Contains(output, "WARNING") {
			t.Error(output)
		}
		d.WaitFinal("plain")
		want(t, "plain", "SELECT state, game, device, build_config, machine != '', hardware['os'], missing_frames FROM runs WHERE RUN", "[[ended the-keep linux debug 1 Linux 0]]")
		want(t, "plain", "SELECT name FROM events WHERE RUN AND kind IN ('zone', 'phase') ORDER BY frame, kind",
			"[[loading] [main] [play] [loading] [crypt] [play] [menu] [play] [hidden] [play]]")
		// The engine's own delta would be 133 ms at most.
		want(t, "plain", "SELECT zone, phase FROM frames WHERE RUN AND frame_ms >= 400 AND frame > 1 ORDER BY frame", "[[main loading] [crypt play] [crypt hidden]]")
		want(t, "plain", "SELECT count() FROM findings WHERE RUN AND rule = 'hitch' AND zone = 'crypt' AND causes[1].name = 'cpu/physics' AND causes[1].ms > 390", "[[1]]")
		want(t, "plain", "SELECT count() FROM scopes WHERE RUN AND name = 'Draw' AND ms > 190", "[[1]]")
		want(t, "plain", "SELECT DISTINCT name FROM stats WHERE RUN ORDER BY name", "[[cpu/physics] [cpu/process] [game_ms] [mem/static] [nodes]]")
	})

	t.Run("the example on its page", func(t *testing.T) {
		page, err := os.ReadFile("../../docs/godot.md")
		testenv.Check(t, err)
		example := regexp.MustCompile("(?s)```gdscript\n(.*?)```").FindSubmatch(page)[1]
		play(t, game(t, settings(strings.Replace(d.URL(), "127.0.0.1", "localhost", 1)+"/", "page"), map[string]string{"main": string(example)}))
		d.WaitFinal("page")
		want(t, "page", "SELECT count() FROM findings WHERE RUN AND rule = 'hitch' AND title LIKE '%from rebuild_paths'", "[[1]]")
	})

	t.Run("too much of everything", func(t *testing.T) {
		output := play(t, game(t, settings(d.URL(), "much"), map[string]string{"main": godottest.Script(t, "too_much.gd")}))
		for _, warning := range []string{"one too many", "describe cannot set game", "describe was ignored", "2 frames were not delivered"} {
			if !strings.Contains(output, warning) {
				t.Errorf("no warning has %q:\n%s", warning, output)
			}
		}
		testenv.Eventually(t, "the last frame", func() bool { return len(d.SQL("SELECT 1 FROM runs WHERE run_id = 'much' AND frames = 58")) > 0 })
		want(t, "much", "SELECT missing_frames, scenario, labels['team'] FROM runs WHERE RUN", "[[2 tour ai]]")
		want(t, "much", "SELECT count() FROM refusals", "[[0]]")
		want(t, "much", "SELECT name FROM events WHERE RUN AND kind = 'marker'", "[[half ???]]")
		want(t, "much", "SELECT count() FROM scopes WHERE RUN AND name = 'last of thousands'", "[[1]]")
		var dropped int
		_, count, _ := strings.Cut(output, "dropped scopes ")
		_, err := fmt.Sscan(count, &dropped)
		testenv.Check(t, err)
		const crowd, tooDeep = 3000, 300 - 128
		want(t, "much", "SELECT count() FROM scopes WHERE RUN AND name LIKE 'scope %'", fmt.Sprintf("[[%d]]", crowd+tooDeep-dropped))
		// The game's own cpu/ stat is taken out of the engine's.
		want(t, "much", "SELECT value FROM stats WHERE RUN AND name = 'cpu/process' AND frame = 45", "[[0]]")
	})

	t.Run("a hang", func(t *testing.T) {
		hanging := game(t, settings(d.URL(), "hang"), map[string]string{"main": strings.Replace(quitSoon, "get_tree().quit()", "OS.delay_msec(600000)", 1)})
		testenv.Check(t, hanging.Start())
		t.Cleanup(func() { _ = hanging.Wait() })
		testenv.Eventually(t, "the frames before it", func() bool { return len(d.SQL("SELECT 1 FROM runs WHERE run_id = 'hang' AND frames = 31")) > 0 })
	})
}

func TestAGameThatCannotReportStillPlays(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(t, err)
	defer silent.Close()
	for settings, want := range map[string]string{
		"":                                  "",
		settings("127.0.0.1:7470", "r"):     "write an address such as",
		settings("http://127.0.0.1:x", "r"): "write an address such as",
		settings("http://"+silent.Addr().String(), "a b"): "use 1 to 64 letters",
		settings("http://"+silent.Addr().String(), "r"):   "31 frames were not delivered",
	} {
		output := play(t, game(t, settings, map[string]string{"main": quitSoon}))
		if !strings.Contains(output, want) || strings.Contains(output, "telemd:") != (want != "") {
			t.Errorf("with %q it said:\n%s\nwant %q", settings, output, want)
		}
	}
}

func TestThePluginCompiles(t *testing.T) {
	check := game(t, "", map[string]string{"main": quitSoon})
	check.Args = append(check.Args, "--check-only", "-s", "res://addons/telemd/plugin.gd")
	play(t, check)
}

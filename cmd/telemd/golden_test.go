package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/madeup"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/lib/sysfs/sysfstest"
)

var update = flag.Bool("update", false, "rewrite the golden outputs and docs/cli.md")

// TestGoldenOutput uses every command as a team would, and holds what each
// prints to the file of its name in testdata/golden.
func TestGoldenOutput(t *testing.T) {
	testenv.NeedEngine(t)
	g := newTranscripts(t)
	writeGoldenInputs(t)

	g.run("version")
	g.run("config check telemd.yaml", "config check bad.yaml")
	g.run("grafana provisioning --root /etc/grafana/telemd")
	g.run("inspect unreal.csv --device deck --stats", "inspect unreal.csv --device deck --json",
		"inspect mangohud.csv --target-fps 60", "inspect presentmon.csv --target-fps 60", "inspect telemd.yaml")
	g.run("compare before after", "compare after before --format markdown", "compare before/0.csv after/0.csv --json")
	g.run("changes series.csv", "changes series.csv --json")
	g.run("bench --local --warmup 1 --capture 2 --vary scale.shadows=1,2", "sim --list")
	g.record("ab", "--local", "--state", "state", "--a", "cp before/0.csv $TELEMD_CAPTURE_DIR", "--b", "cp after/0.csv $TELEMD_CAPTURE_DIR")
	g.record("bisect", "--local", "--state", "state", "--candidates", "builds.txt", "--", "sh", "-c", "cp {revision} $TELEMD_CAPTURE_DIR")
	g.run("tune --local --state state --warmup 1 --capture 2 --metric gpu_ms --vary scale.shadows=0.5,1,2 --keep gpu/ShadowDepths>=0.9")

	listen, natsListen := testenv.FreeAddr(t), testenv.FreeAddr(t)
	t.Setenv("TELEMD_SERVER", "http://"+listen)
	serve := fmt.Sprintf("--listen %s --nats-listen %s --config telemd.yaml", listen, natsListen)
	stopServing := g.start("serve "+serve, "msg=serving")

	g.run("import unreal.csv --game keep --build cl-1 --device deck --started 2026-02-01 --id unreal",
		"import unreal.csv --game keep --build cl-1 --device deck --started 2026-02-01 --id unreal --json")
	g.start("watch watched --game keep --build cl-2 --idle 1s --started 2026-02-02", " frames, ")()
	g.run("sim --game keep --id spike --build cl-3 --started 2026-02-03 --fault sleep-cap-removed")
	for night := 1; night <= 5; night++ {
		fault := map[int]string{5: "--fault dearer-shadows"}[night]
		for i := range 3 {
			telemd(t, strings.Fields(fmt.Sprintf("sim --game keep --kind nightly --device deck --seconds 4 --id n%[1]d-%[2]d --seed %[1]d%[2]d "+
				"--build n%[1]d --build-time 2026-03-0%[1]d --started 2026-03-0%[1]dT03:0%[2]d:00 %[3]s", night, i, fault))...).exits(0)
		}
	}
	var verdict api.Verdict
	telemd(t, "gate", "--game", "keep", "--build", "n5", "--json").exits(1).decode(&verdict)
	testenv.Eventually(t, "the analysis of all the last night's runs", func() bool {
		var builds []struct{ Runs int }
		telemd(t, "builds", "--json").decode(&builds)
		return len(builds) == 5 && builds[0].Runs == 3 && strings.Contains(telemd(t, "findings", "--build", "n5").stdout, verdict.Regressions[0].Title)
	})

	g.run("runs", "runs --run spike --json")
	g.run("run spike", "run nosuch")
	g.run("export unreal --to 20ms", "export unreal --format csv --to 100ms", "export unreal --from 1h")
	g.run("findings --run spike", "findings --build n5", "findings --run unreal --json")
	g.run("report --build n5", "report --build n5 --format markdown", "report --build n5 --format csv")
	for _, format := range []string{"table", "csv", "json"} {
		g.record("sql", "SELECT zone, count() AS frames, max(frame_ms) AS worst FROM frames WHERE run_id = 'spike' GROUP BY zone ORDER BY zone", "--format", format)
	}
	g.run("gate --game keep --build n4", "gate --game keep --build n1", "gate --game keep --build n5", "gate --game keep --build n5 --json",
		"gate --game keep --build n5 --format markdown", "gate --game keep --build n5 --format junit")
	g.run("compare n4 n5", "builds", "series", "problems --run spike")
	g.run("digest --since 2026-03-01 --until 2026-03-06", "digest --game nosuch")
	writeTestFile(t, "level.png", string(madeup.Picture(40, 30)))
	g.run("level set level.png --game keep --bounds -2000,-1500,2000,1500", "level set level.png --game keep --scenario dungeon --bounds 0,0,10,90 --y-down",
		"level set series.csv --game keep --bounds 0,0,1,1", "level delete --game keep --scenario dungeon", "level")

	var problems []struct{ ID string }
	telemd(t, "problems", "--run", "unreal", "--rule", "hitch", "--json").exits(0).decode(&problems)
	g.run("triage "+problems[0].ID+" --status acknowledged --owner ai-team --note known --by ci", "problems "+problems[0].ID)
	g.run("silences add --game keep --rule hitch --for 2h --note playtest --by ci", "silences")
	g.run("alerts test")
	g.run("analyze spike", "run relabel spike --branch next", "run pin spike", "run exclude spike", "run delete spike")
	g.run("series retire --game keep --device deck", "status", "tokens", "tokens sql", "doctor "+serve)
	g.run("backup saved.zip", "restore saved.zip --data restored", "demo --small --playtest 0 --server http://"+listen)
	telemd(t, strings.Fields("sim --game moat --id stalls --build cl-4 --seconds 40 --fault nav-rebuild --fault late-shaders")...).exits(0)
	g.run("culprits --game moat", "culprits Nav::RebuildTile --game moat", "culprits --game moat --limit 1 --json")
	g.run("fleet --game demo --kind playtest", "fleet --game demo --gpu iris-xe --by label.region --limit 1 --json", "fleet --game keep --by colour", "fleet --game keep --gpu nosuch --json")
	const noted = `{"run": {"id": "noted", "game": "keep", "started": "2026-02-04T12:00:00Z"}, "zone": "crypt", "frame_ms": [16, 80, 16, 16], "last": true,
		"events": [{"frame": 0, "kind": "marker", "name": "boss"}, {"frame": 3, "kind": "marker", "name": "felt bad", "attrs": {"note": "a stutter"}}]}`
	posted, err := http.Post("http://"+listen+"/api/v1/batches", "application/json", strings.NewReader(noted))
	testenv.Check(t, err)
	testenv.Check(t, posted.Body.Close())
	testenv.Eventually(t, "the noted run", func() bool { return strings.Contains(telemd(t, "runs", "--run", "noted").stdout, "ended") })
	g.run("markers", "markers --all --run noted", "markers --json", "markers --game moat")
	testenv.Check(t, os.CopyFS("deck", os.DirFS(sysfstest.Deck(t))))
	g.run("sample --list --sysroot deck", "sample --sysroot watched")
	stopServing()

	g.check()
}

// varying is what differs from one test run or machine to the next.
var varying = []struct{ pattern, mask string }{
	{`127\.0\.0\.1:\d+`, "ADDRESS"},
	{`//(\w+):\w+@`, "//$1:PASSWORD@"},
	{`\bs-[a-z0-9]{12}\b`, "SILENCE"},
	{`bench-\d{8}-\d{6}`, "bench-NOW"},
	{`(telemd |version=)(dev|v\d)\S*( \(.*\))?`, "${1}VERSION"},
	{`(?m)^(Queue|Ingest|Disk) .*`, "$1 FIGURES"},
	{`(?m)^(OK|WARN) +(telemd|engine|sandbox|charts|data) .*`, "$2 ABOUT THIS MACHINE"},
	{`(?m)^time=.* level=(INFO|WARN) msg="[^"]*".*\n`, ""},
	{`(\d\.\d{8})\d+`, "$1"},
	{`[\d.]+ MB\)`, "SIZE)"},
	{`about [\d.]+ (s|min|h) left`, "about TIME left"},
	{`added in \d+ s`, "added in TIME"},
}

// transcripts gathers what was typed and printed, by command.
type transcripts struct {
	t         *testing.T
	goldenDir string
	workDir   string
	began     time.Time
	texts     map[string]string
}

// newTranscripts moves the test to an empty folder, so that paths in the output are short and fixed.
func newTranscripts(t *testing.T) *transcripts {
	g := &transcripts{
		t: t, goldenDir: filepath.Join(testenv.Root(t), "cmd", "telemd", "testdata", "golden"), workDir: t.TempDir(),
		began: time.Now(), texts: map[string]string{},
	}
	t.Chdir(g.workDir)
	return g
}

func (g *transcripts) run(lines ...string) {
	for _, line := range lines {
		g.record(strings.Fields(line)...)
	}
}

func (g *transcripts) record(args ...string) { g.add(args, telemd(g.t, args...)) }

// start runs a command that does not end by itself, until it has printed ready. Calling stop interrupts it.
func (g *transcripts) start(line, ready string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var stdout, stderr lockedText
	args, code := strings.Fields(line), make(chan int, 1)
	go func() { code <- run(&env{ctx: ctx, stdout: &stdout, stderr: &stderr}, args) }()
	stop = sync.OnceFunc(func() {
		cancel()
		ended := <-code
		g.add(args, outcome{code: ended, stdout: stdout.String(), stderr: stderr.String()})
	})
	g.t.Cleanup(stop)
	testenv.Eventually(g.t, ready+" from "+line, func() bool {
		if len(code) > 0 {
			g.t.Fatalf("%s ended: %s", line, stderr.String())
		}
		return strings.Contains(stdout.String()+stderr.String(), ready)
	})
	return stop
}

func (g *transcripts) add(args []string, o outcome) {
	text := "$ telemd " + strings.Join(args, " ") + "\n" + o.stdout
	if o.stderr != "" {
		text += "[stderr]\n" + o.stderr
	}
	g.texts[args[0]] += g.masked(text) + fmt.Sprintf("[exit %d]\n\n", o.code)
}

func (g *transcripts) masked(text string) string {
	text = strings.ReplaceAll(text, g.workDir, "DIR")
	for _, v := range varying {
		text = regexp.MustCompile(v.pattern).ReplaceAllString(text, v.mask)
	}
	return regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*Z?`).ReplaceAllStringFunc(text, func(moment string) string {
		if day, _ := time.Parse(time.DateOnly, moment[:len(time.DateOnly)]); g.began.Sub(day) < 48*time.Hour {
			return "NOW"
		}
		return moment
	})
}

func (g *transcripts) check() {
	for _, command := range commandModel().Children {
		if g.texts[command.Name] == "" {
			g.t.Errorf("the command %s has no golden output", command.Name)
		}
		wantFile(g.t, filepath.Join(g.goldenDir, command.Name+".txt"), g.texts[command.Name])
	}
}

// wantFile holds a file to text, or with -update rewrites it.
func wantFile(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		writeTestFile(t, path, text)
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(text, "\n")); diff != "" {
		t.Errorf("%s differs (-file +now); if that is meant, run this test with -update:\n%s", filepath.Base(path), diff)
	}
}

func writeTestFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func writeGoldenInputs(t *testing.T) {
	rows := func(header string, count int, row func(i int) string) string {
		lines := []string{header}
		for i := range count {
			lines = append(lines, row(i))
		}
		return strings.Join(lines, "\n") + "\n"
	}
	// wobble keeps frames uneven, as real ones are.
	wobble := func(i int) float64 { return float64(i*7%11) / 5 }
	unreal := func(shadowsMS, hitchMS float64) string {
		return rows("EVENTS,FrameTime,GameThreadTime,GPUTime,Exclusive/GameThread/AI,GPU/Basepass,GPU/ShadowDepths", 600, func(i int) string {
			ai, gpu := 4+map[int]float64{300: hitchMS}[i], 15+wobble(i)+shadowsMS
			return fmt.Sprintf(",%.2f,%.2f,%.2f,%.2f,%.2f,%.2f", max(ai+6, gpu)+0.2, ai+6, gpu, ai, gpu-shadowsMS, shadowsMS)
		})
	}
	writeTestFile(t, "unreal.csv", unreal(5, 80))
	writeTestFile(t, "watched/unreal.csv", unreal(6, 0))
	for i := range 3 {
		writeTestFile(t, fmt.Sprintf("before/%d.csv", i), unreal(5+0.1*float64(i), 0))
		writeTestFile(t, fmt.Sprintf("after/%d.csv", i), unreal(9+0.1*float64(i), 0))
	}
	writeTestFile(t, "builds.txt", "before/0.csv\nbefore/1.csv\nbefore/2.csv\nafter/0.csv\nafter/1.csv\n")
	elapsedMS := 0.0
	writeTestFile(t, "mangohud.csv", rows("os,cpu,gpu,ram,kernel,driver,cpuscheduler\nSteamOS,Custom APU 0405,VANGOGH,16000000,6.1,Mesa 24,schedutil\n"+
		"fps,frametime,cpu_load,gpu_load,elapsed", 600, func(i int) string {
		ms := 20 + 2*wobble(i)
		elapsedMS += ms
		return fmt.Sprintf("%.2f,%.2f,40,%d,%.0f", 1000/ms, ms, 97+i%3, elapsedMS*1e6)
	}))
	elapsedMS = 0
	writeTestFile(t, "presentmon.csv", rows("Application,ProcessID,SwapChainAddress,SyncInterval,CPUStartTime,FrameTime,CPUBusy,CPUWait,GPUBusy", 600, func(i int) string {
		ms := 20 + 2*wobble(i)
		elapsedMS += ms
		return fmt.Sprintf("keep.exe,42,0x1,0,%.2f,%.2f,%.2f,0.2,8", elapsedMS-ms, ms, ms-0.2)
	}))
	writeTestFile(t, "series.csv", rows("build,value", 60, func(i int) string { return fmt.Sprintf("b%d,%.1f", i, 100+wobble(i)+float64(10*(i/35))) }))

	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	writeTestFile(t, "telemd.yaml", "alerts:\n  routes:\n    - {type: webhook, url: '"+receiver.URL+"'}\n")
	writeTestFile(t, "bad.yaml", "retension_days: 30\n")
}

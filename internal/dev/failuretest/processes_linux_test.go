package failuretest

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// natsConfigVariable makes this binary a NATS server, so that one can be killed.
const natsConfigVariable = "FAILURETEST_NATS_CONFIG"

func TestMain(m *testing.M) {
	if path := os.Getenv(natsConfigVariable); path != "" {
		s := must(server.NewServer(must(server.ProcessConfigFile(path))))
		s.Start()
		s.WaitForShutdown()
		log.Fatal("NATS stopped")
	}
	testenv.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// process is a server that a test starts and kills.
type process struct {
	t         *testing.T
	args, env []string
	readyURL  string
	running   *exec.Cmd
}

func (p *process) launch() {
	p.running = exec.Command(p.args[0], p.args[1:]...)
	p.running.Env, p.running.Stderr = append(os.Environ(), p.env...), p.t.Output()
	must(0, p.running.Start())
}

func (p *process) start() {
	p.t.Helper()
	p.launch()
	p.waitReady()
}

func (p *process) waitReady() {
	p.t.Helper()
	testenv.Eventually(p.t, p.readyURL, func() bool {
		response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(p.t.Context(), http.MethodGet, p.readyURL, nil)))
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// end sends a signal, and returns once the process and its children are gone.
func (p *process) end(signal syscall.Signal) (err error) {
	p.t.Helper()
	if p.running == nil {
		return nil
	}
	children := p.children()
	_ = p.running.Process.Signal(signal)
	err, p.running = p.running.Wait(), nil
	for _, pid := range children {
		testenv.Eventually(p.t, "the engine to end with its daemon", func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
	}
	return err
}

func (p *process) kill() { p.t.Helper(); _ = p.end(syscall.SIGKILL) }

func (p *process) children() (pids []int) {
	for _, list := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.running.Process.Pid))) {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			pids = append(pids, must(strconv.Atoi(field)))
		}
	}
	return pids
}

// daemon is `telemd serve`.
type daemon struct {
	process
	*client.Client
	natsURL string
}

func startDaemon(t *testing.T, dir string, flags ...string) *daemon {
	t.Helper()
	testenv.NeedEngine(t)
	listen, natsListen := testenv.FreeAddr(t), testenv.FreeAddr(t)
	d := &daemon{Client: must(client.New(client.Options{URL: listen})), natsURL: "nats://" + natsListen, process: process{
		t: t, readyURL: "http://" + listen + "/readyz",
		args: append([]string{testenv.Binary(t), "serve", "--data", dir, "--listen", listen, "--nats-listen", natsListen, "--log-level", "warn"}, flags...),
	}}
	t.Cleanup(d.kill)
	d.start()
	return d
}

// waitProblem waits until the status page says something.
func (d *daemon) waitProblem(words string) {
	d.t.Helper()
	testenv.Eventually(d.t, "the status to say "+words, func() bool {
		status, err := d.Status(d.t.Context())
		return err == nil && strings.Contains(strings.Join(status.Problems, " "), words)
	})
}

// startNATS starts one server, or a cluster, and returns them with their URLs.
func startNATS(t *testing.T, count int) (servers []*process, urls string) {
	t.Helper()
	var listens, routes []string
	for range count {
		listens, routes = append(listens, testenv.FreeAddr(t)), append(routes, testenv.FreeAddr(t))
	}
	for i := range count {
		dir, monitor := t.TempDir(), testenv.FreeAddr(t)
		config := fmt.Sprintf("server_name: n%d\nlisten: %q\nhttp: %q\njetstream {store_dir: %q, max_file_store: 1TB}\n", i, listens[i], monitor, dir)
		if count > 1 {
			config += fmt.Sprintf("cluster {name: test, listen: %q, routes: [\"nats://%s\"]}\n", routes[i], strings.Join(routes, `", "nats://`))
		}
		p := &process{t: t, args: []string{must(os.Executable())}, env: []string{natsConfigVariable + "=" + writeFile(dir, "nats.conf", config)}, readyURL: "http://" + monitor + "/healthz"}
		t.Cleanup(p.kill)
		p.launch()
		servers = append(servers, p)
	}
	for _, p := range servers {
		p.waitReady()
	}
	return servers, "nats://" + strings.Join(listens, ",nats://")
}

func writeFile(dir, name, text string) string {
	path := filepath.Join(dir, name)
	must(0, os.MkdirAll(filepath.Dir(path), 0o700))
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

package compose

import (
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store/engine"
)

// stack runs the services' commands with their environments. Only
// addresses and folders are changed, from the containers' to this machine's.
type stack struct {
	t        *testing.T
	services map[string]service
	local    *strings.Replacer
}

func TestStack(t *testing.T) {
	testenv.NeedEngine(t)
	envFile := makeEnv(t)
	// NATS would read this password as a number, were it not quoted.
	check(t, os.WriteFile(envFile, []byte(read(t, envFile)+"NATS_PASSWORD=12e45678901234567890\n"), 0o600))
	s := stack{t: t, services: resolve(t, envFile)}
	web, queue, monitor, database := testenv.FreeAddr(t), testenv.FreeAddr(t), testenv.FreeAddr(t), testenv.FreeAddr(t)
	s.local = strings.NewReplacer(
		"0.0.0.0:7470", web, "127.0.0.1:7470", web, "telemd:7470", web, "/var/lib/telemd", t.TempDir(), "clickhouse:9000", database,
		"nats:4222", queue, "--addr=0.0.0.0", "--addr=127.0.0.1", "=4222", "="+port(queue), "127.0.0.1:8222", monitor, "=8222", "="+port(monitor),
		"=/data", "="+t.TempDir(), "/etc/nats/telemd.conf", s.mounted("nats", "/etc/nats/telemd.conf"), "--seconds=1800", "--seconds=1",
	)
	s.startClickHouse(database)
	natsServer := filepath.Join(t.TempDir(), "nats-server")
	_, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", natsServer, "github.com/nats-io/nats-server/v2").Output()
	check(t, err)
	s.start("nats", natsServer, s.services["nats"].Command[1:])
	s.start("telemd", testenv.Binary(t), s.services["telemd"].Command)

	_, err = s.command("sim", testenv.Binary(t), s.services["sim"].Command).Output()
	check(t, err)
	s.sendAsAGame("nats://game:" + s.services["telemd"].Environment["TELEMD_SEND_TOKEN"] + "@" + queue)

	grafana := s.grafanasClient()
	runs, err := grafana.WaitFinal(t.Context(), "from-a-game")
	check(t, err)
	counted, err := grafana.SQL(t.Context(), "SELECT currentUser(), toString(count()) FROM runs")
	check(t, err)
	if runs[0].Frames != 2 || !slices.Equal(counted.Rows[0], []any{"reader", "5"}) {
		t.Errorf("want the game's 2 frames, and 5 runs as the reader: %d, %v", runs[0].Frames, counted.Rows)
	}
	anonymous, _ := client.New(client.Options{URL: web})
	if _, err := anonymous.Runs(t.Context(), model.RunFilter{}); !client.IsStatus(err, http.StatusUnauthorized) {
		t.Errorf("with no token: %v", err)
	}
	notebook := testenv.Connect(t, s.local.Replace(s.services["telemd"].Environment["TELEMD_CLICKHOUSE_READER"])+"?max_execution_time=30")
	check(t, notebook.Exec(t.Context(), "SELECT count() FROM frames"))
	for _, statement := range []string{"DROP VIEW frames", "SELECT * FROM file('none.csv', CSV, 'a String')"} {
		if err := notebook.Exec(t.Context(), statement); err == nil || !regexp.MustCompile(`privileges|readonly`).MatchString(err.Error()) {
			t.Errorf("%s, as the reader: %v", statement, err)
		}
	}
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func (s stack) mounted(name, target string) (source string) {
	for _, volume := range s.services[name].Volumes {
		if volume.Target == target {
			return volume.Source
		}
	}
	s.t.Fatalf("%s mounts nothing at %s", name, target)
	return ""
}

func (s stack) command(name, program string, args []string) *exec.Cmd {
	command := exec.Command(program)
	for _, arg := range args {
		command.Args = append(command.Args, s.local.Replace(arg))
	}
	command.Env = []string{"HOME=" + os.Getenv("HOME")}
	for key, value := range s.services[name].Environment {
		command.Env = append(command.Env, key+"="+s.local.Replace(value))
	}
	return command
}

// start waits until the address of the service's health check answers.
func (s stack) start(name, program string, args []string) {
	process := s.command(name, program, args)
	process.Stderr = s.t.Output()
	check(s.t, process.Start())
	s.t.Cleanup(func() {
		_ = process.Process.Signal(os.Interrupt)
		_ = process.Wait()
	})
	probe := s.services[name].Healthcheck.Test
	testenv.Eventually(s.t, name+"'s health check", func() bool {
		response, err := http.Get(s.local.Replace(probe[len(probe)-1]))
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// startClickHouse runs the engine with the two mounted files. Its own telemd user stands in for the
// one that the image makes, and it has no environment, so the reader's password is written in.
func (s stack) startClickHouse(address string) {
	dir, env := s.t.TempDir(), s.services["clickhouse"].Environment
	logins, _ := json.Marshal(map[string]string{"password": env["CLICKHOUSE_PASSWORD"], "reader_password": "replaced by the mounted file"})
	files := map[string]string{"access.json": string(logins)}
	for _, name := range []string{"config.d/telemd.xml", "users.d/reader.xml"} {
		files[name] = regexp.MustCompile(`<password from_env="\w+"/>`).ReplaceAllStringFunc(
			read(s.t, s.mounted("clickhouse", "/etc/clickhouse-server/"+name)),
			func(element string) string { return "<password>" + env[strings.Split(element, `"`)[1]] + "</password>" })
	}
	for name, content := range files {
		check(s.t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		check(s.t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	number, _ := strconv.Atoi(port(address))
	server, err := engine.Start(s.t.Context(), engine.Options{Dir: dir, Port: number})
	check(s.t, err)
	s.t.Cleanup(func() { _ = server.Stop() })
	if login, _ := url.Parse(server.DSN()); login.User.Username() != env["CLICKHOUSE_USER"] {
		s.t.Fatalf("the engine's user is not %s", env["CLICKHOUSE_USER"])
	}
	// The image starts with no database of ours.
	check(s.t, testenv.Connect(s.t, server.DSN()).Exec(s.t.Context(), "DROP DATABASE telemd SYNC"))
}

func (s stack) sendAsAGame(address string) {
	denied := make(chan error, 1)
	game, err := nats.Connect(address, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denied <- err }))
	check(s.t, err)
	defer game.Close()
	batch := `{"run": {"id": "from-a-game", "game": "keep"}, "frame_ms": [16, 17], "last": true}`
	ack, err := game.Request("telemd.v1.keep.from-a-game", []byte(batch), testenv.Patience)
	check(s.t, err)
	if !strings.Contains(string(ack.Data), `"seq"`) {
		s.t.Fatalf("the batch was not acknowledged: %s", ack.Data)
	}
	_, err = game.SubscribeSync("telemd.v1.>")
	check(s.t, err)
	testenv.Eventually(s.t, "NATS to refuse a game the reading of others' batches", func() bool { return len(denied) > 0 })
}

// grafanasClient writes the provisioning files as the Dockerfile does, and calls telemd as they tell Grafana to.
func (s stack) grafanasClient() *client.Client {
	const root = "/opt/telemd/grafana"
	dir, env := s.t.TempDir(), s.services["grafana"].Environment
	step := regexp.MustCompile(`(?m)^RUN /out/telemd (grafana .*)$`).FindStringSubmatch(read(s.t, "../Dockerfile"))[1]
	_, err := exec.Command(testenv.Binary(s.t), strings.Fields(strings.Replace(step, root, dir, 1))...).Output()
	check(s.t, err)
	read(s.t, strings.Replace(env["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"], root, dir, 1))

	var provisioned struct {
		Datasources []struct {
			URL     string
			Secrets struct{ Token string } `yaml:"secureJsonData"`
		}
	}
	expanded := os.Expand(read(s.t, filepath.Join(dir, "provisioning/datasources/telemd.yaml")), func(name string) string { return env[name] })
	check(s.t, yaml.Unmarshal([]byte(expanded), &provisioned))
	source := provisioned.Datasources[0]
	grafana, err := client.New(client.Options{URL: s.local.Replace(source.URL), Token: source.Secrets.Token})
	check(s.t, err)
	return grafana
}

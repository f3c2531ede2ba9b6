// Package compose tests docker-compose.yml without a Docker engine: the client
// resolves the file, and local processes stand in for the containers.
package compose

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/lib/npmpkg"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type service struct {
	Image       string
	Build       struct{ Target string }
	Command     []string
	Environment map[string]string
	Profiles    []string
	Healthcheck struct{ Test []string }
	Volumes     []struct{ Type, Source, Target string }
}

func check(t *testing.T, err error) {
	t.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%v\n%s", err, exit.Stderr)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

// makeEnv runs the script that users run.
func makeEnv(t *testing.T) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), ".env")
	_, err := exec.Command(testenv.Need(t, "sh"), "make-env.sh", path).Output()
	check(t, err)
	return path
}

func composeConfig(t *testing.T, envFile string) ([]byte, error) {
	t.Helper()
	args := []string{"--file", "../docker-compose.yml", "--env-file", envFile, "--profile", "sim", "config", "--format", "json"}
	var client *exec.Cmd
	if exec.Command("docker", "compose", "version").Run() == nil {
		client = exec.Command("docker", append([]string{"compose"}, args...)...)
	} else {
		client = exec.Command(testenv.Need(t, "docker-compose"), args...)
	}
	// Variables of the caller's would beat the file's.
	client.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	return client.Output()
}

func resolve(t *testing.T, envFile string) map[string]service {
	t.Helper()
	output, err := composeConfig(t, envFile)
	check(t, err)
	var resolved struct{ Services map[string]service }
	check(t, json.Unmarshal(output, &resolved))
	return resolved.Services
}

func TestClientAcceptsTheFile(t *testing.T) {
	services, dockerfile := resolve(t, makeEnv(t)), read(t, "../Dockerfile")
	pinned := regexp.MustCompile(`:\d+\.\d+`)
	for name, s := range services {
		if !pinned.MatchString(s.Image) && !regexp.MustCompile(`(?m)^FROM \S+:\d+\.\d+\S* AS `+s.Build.Target+`$`).MatchString(dockerfile) {
			t.Errorf("%s has no pinned image", name)
		}
		if isSim := slices.Contains(s.Profiles, "sim"); isSim != (name == "sim") || !isSim && (s.Healthcheck.Test == nil || s.Volumes[0].Type != "volume") {
			t.Errorf("%s: every service but sim starts by default, and has a health check and a volume", name)
		}
		for _, volume := range s.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	uPlot := npmpkg.UPlot()
	for what, ok := range map[string]bool{
		"have five services":                   len(services) == 5,
		"run the NATS that telemd is built on": services["nats"].Image == "nats:"+server.VERSION+"-alpine",
		"carry telemd's chart library":         strings.Contains(dockerfile, "npm pack "+uPlot.Name+"@"+uPlot.Version+"\n"),
		"let Grafana load the plugin":          services["grafana"].Environment["GF_PLUGINS_ALLOW_LOADING_UNSIGNED_PLUGINS"] == panelquery.PluginID,
	} {
		if !ok {
			t.Errorf("the set-up should %s", what)
		}
	}
}

func TestNoSecretHasADefault(t *testing.T) {
	path := makeEnv(t)
	env := read(t, path)
	secrets := regexp.MustCompile(`(?m)^(\w+)=[0-9a-f]{32}$`).FindAllStringSubmatch(env, -1)
	if len(secrets) != 8 {
		t.Fatalf("want eight secrets:\n%s", env)
	}
	if err := exec.Command("sh", "make-env.sh", path).Run(); err == nil || read(t, path) != env {
		t.Error("a second run of make-env.sh should fail, and change nothing")
	}
	for _, secret := range secrets {
		check(t, os.WriteFile(path, []byte(strings.Replace(env, secret[0], "", 1)), 0o600))
		_, err := composeConfig(t, path)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || !strings.Contains(string(exit.Stderr), "run compose/make-env.sh") {
			t.Errorf("without %s: %v", secret[1], err)
		}
	}
}

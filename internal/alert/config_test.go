package alert

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/analysis/rules"
)

func parse(t *testing.T, text string) (Config, error) {
	t.Helper()
	var c Config
	if err := yaml.Unmarshal([]byte(text), &c); err != nil {
		t.Fatal(err)
	}
	err := c.Complete()
	return c, err
}

func TestConfigMistakes(t *testing.T) {
	check := func(text, path, advice string) {
		t.Helper()
		_, err := parse(t, text)
		wrong, placed := errors.AsType[*rules.ConfigError](err)
		if !placed || strings.Join(wrong.Path, ".") != path || !strings.Contains(wrong.Message, advice) || strings.Contains(wrong.Message, "hunter2") {
			t.Errorf("%s: got %v, want %q at %s", text, err, advice, path)
		}
	}
	check(`group_wait: -1s`, "group_wait", "up to 1h")
	check(`resolve_after: 1ms`, "resolve_after", "at least 1s")
	check(`routes: [{type: nats, digest: monday 9am}]`, "routes.0.digest", "monday 09:00")
	check(`routes: [{type: nats, digest_only: true}]`, "routes.0.digest", "monday 09:00")
	check(`routes: [{type: alertmanager, digest: monday}]`, "routes.0.digest", "another route")
	check(`routes: [{type: email}]`, "routes.0.type", "webhook, slack")
	check(`routes: [{type: slack}]`, "routes.0.url", "https://")
	check(`routes: [{type: slack, url: "hooks.example/hunter2"}]`, "routes.0.url", "https://")
	check(`routes: [{type: slack, url: "https://a.example", url_file: x}]`, "routes.0.url_file", "not both")
	check(`routes: [{type: slack, url_file: missing.txt}]`, "routes.0.url_file", "missing.txt")
	check(`routes: [{type: slack, secret: hunter2}]`, "routes.0.secret", "only a webhook")
	check(`routes: [{type: webhook, secret: whsec_hunter2}]`, "routes.0.secret", "base64")
	check(`routes: [{type: webhook, subject: a}]`, "routes.0.subject", "only a nats route")
	check(`routes: [{type: nats, subject: telemd.v1.keep.r}]`, "routes.0.subject", "telemd.alerts")
	check(`routes: [{type: nats, subject: "alerts.*"}]`, "routes.0.subject", "joined by dots")
	check(`routes: [{type: nats, severity: error}]`, "routes.0.severity", "info, warning")
	check(`routes: [{type: nats, kind: [hitch]}]`, "routes.0.kind", "use rule")
	check(`routes: [{type: nats, name: "a b"}]`, "routes.0.name", "letters")
	check(`routes: [{type: nats}, {type: nats, subject: telemd.alerts.deck}]`, "routes.1.name", "two routes")
}

func TestSecretsFromFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "url")
	read := func(content string) (Config, error) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return parse(t, "routes:\n- type: slack\n  url_file: "+path)
	}
	if c, err := read("\ufeffhttps://hooks.example/a\r\n"); err != nil || c.Routes[0].URL != "https://hooks.example/a" {
		t.Errorf("got %+v (%v)", c, err)
	}
	for _, content := range []string{"", "https://a.example\nhttps://b.example", "\xff\xfeh\x00t\x00"} {
		if _, err := read(content); err == nil || !strings.Contains(err.Error(), "one line of UTF-8") {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

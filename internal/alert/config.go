package alert

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// The types of route.
const (
	typeWebhook      = "webhook"
	typeSlack        = "slack"
	typeDiscord      = "discord"
	typeAlertmanager = "alertmanager"
	typeNATS         = "nats"
)

const (
	defaultGroupWait    = 30 * time.Second
	defaultResolveAfter = time.Hour
	defaultSubject      = "telemd.alerts"
)

var (
	routeTypes = []string{typeWebhook, typeSlack, typeDiscord, typeAlertmanager, typeNATS}
	runKinds   = []string{telemetry.KindPlaytest, telemetry.KindNightly, telemetry.KindBench}

	routeName = regexp.MustCompile(`^[\w-]{1,64}$`)
	subject   = regexp.MustCompile(`^[A-Za-z0-9][\w-]*(\.[\w-]+)*$`)
)

// Config is the config file's alerts section. Its zero value sends nothing.
type Config struct {
	// GroupWait is how long changes gather before they go out as one message.
	GroupWait time.Duration `yaml:"group_wait"`
	// ResolveAfter is how long a problem must stay away for its alert to end.
	ResolveAfter time.Duration `yaml:"resolve_after"`
	Routes       []Route       `yaml:"routes"`
}

// Route sends the problems that it matches to one place.
type Route struct {
	// Name defaults to Type. The route's outbox is stored under it.
	Name       string `yaml:"name"`
	Type       string `yaml:"type"`
	URL        string `yaml:"url"`
	URLFile    string `yaml:"url_file"`
	Secret     string `yaml:"secret"`
	SecretFile string `yaml:"secret_file"`
	Subject    string `yaml:"subject"`

	// Severity is the mildest that is sent, warning by default.
	Severity string   `yaml:"severity"`
	Game     []string `yaml:"game"`
	Device   []string `yaml:"device"`
	Kind     []string `yaml:"kind"`
	Rule     []string `yaml:"rule"`

	// Digest is the weekday and the time, in UTC, at which it also sends the week's digest. DigestOnly leaves out the alerts.
	Digest     string `yaml:"digest"`
	DigestOnly bool   `yaml:"digest_only"`
}

func (r *Route) isChat() bool { return r.Type == typeSlack || r.Type == typeDiscord }

// Complete fills in the defaults, and reads the files that routes name. It
// returns the first mistake, as a *rules.ConfigError.
func (c *Config) Complete() error {
	c.GroupWait, c.ResolveAfter = cmp.Or(c.GroupWait, defaultGroupWait), cmp.Or(c.ResolveAfter, defaultResolveAfter)
	if c.GroupWait < 0 || c.GroupWait > time.Hour {
		return &rules.ConfigError{Path: []string{"group_wait"}, Message: "give a length of time, up to 1h"}
	}
	if c.ResolveAfter < time.Second {
		return &rules.ConfigError{Path: []string{"resolve_after"}, Message: "give at least 1s"}
	}
	for i := range c.Routes {
		r := &c.Routes[i]
		key, problem := r.complete()
		if problem == "" && slices.ContainsFunc(c.Routes[:i], func(other Route) bool { return other.Name == r.Name }) {
			key, problem = "name", fmt.Sprintf("two routes are called %q; give each a name of its own", r.Name)
		}
		if problem != "" {
			return &rules.ConfigError{Path: []string{"routes", strconv.Itoa(i), key}, Message: problem}
		}
	}
	return nil
}

// complete returns the key of the first mistake, and what is wrong. It never quotes a URL or a secret.
func (r *Route) complete() (key, problem string) {
	r.Name, r.Severity = cmp.Or(r.Name, r.Type), cmp.Or(r.Severity, analysis.SeverityWarning)
	if problem := readInto(&r.URL, r.URLFile); problem != "" {
		return "url_file", problem
	}
	if problem := readInto(&r.Secret, r.SecretFile); problem != "" {
		return "secret_file", problem
	}
	if r.Type == typeNATS {
		r.Subject = cmp.Or(r.Subject, defaultSubject)
	}
	_, secretErr := signingKey(r.Secret)
	_, isWeekly := parseWeekly(r.Digest)
	switch {
	case !slices.Contains(routeTypes, r.Type):
		return "type", oneOf(routeTypes)
	case !routeName.MatchString(r.Name):
		return "name", "use 1 to 64 letters, digits, _ or -"
	case !slices.Contains(model.Severities(), r.Severity):
		return "severity", oneOf(model.Severities())
	case slices.ContainsFunc(r.Kind, func(kind string) bool { return !slices.Contains(runKinds, kind) }):
		return "kind", oneOf(runKinds) + "; to pick by the kind of finding, use rule"
	case !isWeekly && (r.Digest != "" || r.DigestOnly):
		return "digest", "write a weekday and a time in UTC, as in monday 09:00"
	case isWeekly && r.Type == typeAlertmanager:
		return "digest", "an Alertmanager takes only alerts; send the digest down another route"
	case r.Secret != "" && r.Type != typeWebhook:
		return "secret", "only a webhook is signed"
	case secretErr != nil:
		return "secret", "what follows " + secretPrefix + " must be base64"
	}
	return r.checkDestination()
}

func (r *Route) checkDestination() (key, problem string) {
	if r.Type == typeNATS {
		switch {
		case r.URL != "":
			return "url", "alerts go out on the daemon's own NATS; give only a subject"
		case !subject.MatchString(r.Subject) || strings.HasPrefix(r.Subject, "telemd.") && !strings.HasPrefix(r.Subject+".", defaultSubject+"."):
			return "subject", "write words joined by dots; of the subjects under telemd, only " + defaultSubject + " and those below it are free"
		}
		return "", ""
	}
	if r.Subject != "" {
		return "subject", "only a nats route has a subject"
	}
	if address, err := url.Parse(r.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "url", "give an address that starts with https:// or http://, here or in url_file"
	}
	return "", ""
}

func oneOf(values []string) string { return "use one of " + strings.Join(values, ", ") }

func readInto(value *string, path string) (problem string) {
	if path == "" {
		return ""
	}
	if *value != "" {
		return "give the value or a file that holds it, not both"
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	*value = strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if *value == "" || strings.ContainsFunc(*value, unicode.IsControl) || !utf8.ValidString(*value) {
		return path + " must hold one line of UTF-8 text"
	}
	return ""
}

const secretPrefix = "whsec_"

// signingKey reads a secret as Standard Webhooks writes it, or else takes it as it is.
func signingKey(secret string) ([]byte, error) {
	if encoded, found := strings.CutPrefix(secret, secretPrefix); found {
		return base64.StdEncoding.DecodeString(encoded)
	}
	return []byte(secret), nil
}

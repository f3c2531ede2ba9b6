package alert

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
)

const (
	alertmanagerPath = "/api/v2/alerts"
	// Alertmanager forgets alerts when it restarts, and ends them at endsAt,
	// so firing ones are repeated. The lease outlasts a restart of the daemon.
	refreshEvery = time.Minute
	lease        = 30 * time.Minute
	testLease    = 2 * time.Minute
)

type alertmanagerAlert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL"`
}

func alertmanagerAlerts(alerts []api.Alert, now time.Time) []alertmanagerAlert {
	var posted []alertmanagerAlert
	for _, a := range alerts {
		each := alertmanagerAlert{
			// Labels are an alert's identity there, so nothing that changes may be one.
			Labels: safeValues(map[string]string{
				"alertname": a.Rule, "service": "telemd", "severity": a.Severity, "key": a.Key,
				"game": a.Game, "device": a.Device, "zone": a.Zone,
			}),
			Annotations: safeValues(map[string]string{
				"summary": a.Title, "description": a.Detail, "advice": a.Advice, "subject": a.Subject,
				"build": a.Build, "owner": a.Owner, "runs": strconv.Itoa(a.Runs), "reason": a.Reason,
				"zones": strings.Join(a.Zones, ", "), "symptoms": strings.Join(a.Symptoms, ", "),
			}),
			StartsAt: a.Started, EndsAt: now.Add(lease), GeneratorURL: a.URL,
		}
		switch {
		case a.Status == api.AlertResolved:
			each.EndsAt = a.Ended
		case a.Reason == reasonTest:
			each.EndsAt = now.Add(testLease)
		case a.Was != "":
			milder := each
			milder.Labels, milder.EndsAt = maps.Clone(each.Labels), now
			milder.Labels["severity"] = a.Was
			posted = append(posted, milder)
		}
		posted = append(posted, each)
	}
	return posted
}

// safeValues drops empty values, and breaks up mentions in the rest: Alertmanager's templates
// put them into chat messages as they are.
func safeValues(values map[string]string) map[string]string {
	const longest = 2000
	for name, value := range values {
		values[name] = fit(value, longest, breakMentions)
		if values[name] == "" {
			delete(values, name)
		}
	}
	return values
}

func breakMentions(r rune) string {
	if r == '<' || r == '@' {
		return string(r) + zeroWidthSpace
	}
	return string(r)
}

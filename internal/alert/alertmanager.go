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
			// Labels are an alert's identity there, so nothing that changes may be one. Routes and silences match them exactly.
			Labels: withoutEmpty(map[string]string{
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
	for i, each := range posted {
		// Alertmanager refuses an alert that ends before it starts, as one does if its first leader's clock ran ahead.
		if each.StartsAt.After(each.EndsAt) {
			posted[i].StartsAt = each.EndsAt
		}
	}
	return posted
}

func withoutEmpty(values map[string]string) map[string]string {
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	return values
}

// safeValues breaks up mentions in text that is there to be shown: Alertmanager's templates
// put it into chat messages as it is.
func safeValues(values map[string]string) map[string]string {
	const longest = 2000
	for name, value := range values {
		values[name] = fit(value, longest, breakMentions)
	}
	return withoutEmpty(values)
}

func breakMentions(r rune) string {
	if r == '<' || r == '@' {
		return string(r) + zeroWidthSpace
	}
	return string(r)
}

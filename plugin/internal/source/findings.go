package source

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

func (s *Source) findings(ctx context.Context, r request) (data.Frames, error) {
	f := r.Filter
	found, err := get[[]model.Finding](ctx, s, "/findings", model.FindingFilter{
		Run: f["run"], Game: f["game"], Build: f["build"], Device: f["device"], Zone: f["zone"], Rule: f["rule"],
		Severity: f["severity"], State: f["finding_state"], Traits: r.traits(), From: r.from, To: r.to, Limit: r.Limit,
	})
	if err != nil {
		return nil, err
	}
	switch r.Format {
	case panelquery.FormatAnnotations:
		return annotations(s, found, func(f model.Finding) annotation {
			return annotation{
				from: f.Time, to: f.EndTime, title: f.Title, text: f.Detail,
				path: "/findings/" + f.ID, tags: []string{f.Severity, f.Rule, f.Device},
			}
		}), nil
	case panelquery.FormatNumbers:
		return r.countFindings(found), nil
	}
	return r.table([]*data.Field{
		column("time", found, func(f model.Finding) time.Time { return f.Time }),
		column("severity", found, func(f model.Finding) string { return f.Severity }),
		column("rule", found, func(f model.Finding) string { return f.Rule }),
		s.linked(column("title", found, func(f model.Finding) string { return f.Title }),
			"Open the evidence in telemd", "/findings/${__data.fields.finding}"),
		column("causes", found, func(f model.Finding) string { return causes(f.Causes) }),
		column("zone", found, func(f model.Finding) string { return f.Zone }),
		column("state", found, func(f model.Finding) string { return f.State }),
		s.runLinked(column("run", found, func(f model.Finding) string { return f.Run })),
		column("build", found, func(f model.Finding) string { return f.Build }),
		column("device", found, func(f model.Finding) string { return f.Device }),
		column("finding", found, func(f model.Finding) string { return f.ID }),
	}), nil
}

// countFindings groups them, so that forty testers who hit one bug fire one alert.
func (r request) countFindings(found []model.Finding) data.Frames {
	type group struct{ game, device, rule, severity string }
	var groups []group
	counts := map[group]float64{}
	for _, f := range found {
		g := group{f.Game, f.Device, f.Rule, f.Severity}
		counts[g]++
		if counts[g] == 1 {
			groups = append(groups, g)
		}
	}
	return r.table([]*data.Field{
		column("game", groups, func(g group) string { return g.game }),
		column("device", groups, func(g group) string { return g.device }),
		column("rule", groups, func(g group) string { return g.rule }),
		column("severity", groups, func(g group) string { return g.severity }),
		number("findings", unitCount, groups, func(g group) float64 { return counts[g] }),
	}, "game", "device", "rule", "severity")
}

// causes names the three largest.
func causes(all []analysis.Cause) string {
	var parts []string
	for _, cause := range all[:min(len(all), 3)] {
		parts = append(parts, fmt.Sprintf("%s %+.1f ms%s", cause.Name, cause.MS, plaintext.CauseNote(cause.Name, cause.Kind, cause.MS)))
	}
	return strings.Join(parts, ", ")
}

package source

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/model"
)

// problems lists the inbox: a row for each fault, with its zones and symptoms.
func (s *Source) problems(ctx context.Context, r request) (data.Frames, error) {
	f := r.Filter
	found, err := get[[]model.Problem](ctx, s, "/problems", model.ProblemFilter{
		Run: f["run"], Game: f["game"], Build: f["build"], Device: f["device"], Zone: f["zone"], Rule: f["rule"], Severity: f["severity"],
		Traits: r.traits(), Grouped: true,
	})
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(p model.Problem) bool {
		return !r.to.IsZero() && (p.LastSeen.Before(r.from) || p.FirstSeen.After(r.to))
	})
	found = found[:min(len(found), r.Limit)]
	return r.table([]*data.Field{
		column("time", found, func(p model.Problem) time.Time { return p.LastSeen }),
		column("severity", found, func(p model.Problem) string { return p.Severity }),
		column("rule", found, func(p model.Problem) string { return p.Rule }),
		s.linked(column("title", found, func(p model.Problem) string { return p.Title }),
			"Open the evidence in telemd", "/findings/${__data.fields.finding}"),
		column("symptoms", found, func(p model.Problem) string { return strings.Join(p.SymptomRules(), ", ") }),
		column("zones", found, func(p model.Problem) string { return strings.Join(p.Zones(), ", ") }),
		column("device", found, func(p model.Problem) string { return p.Device }),
		number("runs", unitCount, found, func(p model.Problem) float64 { return float64(p.Runs) }),
		column("status", found, func(p model.Problem) string { return p.Status }),
		column("owner", found, func(p model.Problem) string { return p.Owner }),
		column("finding", found, func(p model.Problem) string { return p.Finding }),
		column("problem", found, func(p model.Problem) string { return p.ID }),
	}), nil
}

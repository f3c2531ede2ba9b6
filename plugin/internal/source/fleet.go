package source

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func (s *Source) readFleet(ctx context.Context, r request) (api.Fleet, error) {
	return get[api.Fleet](ctx, s, "/fleet", api.FleetRequest{RunFilter: r.runFilter(), By: r.Field})
}

// runsLink makes a field open the runs that its row's selection column names.
func (s *Source) runsLink(field *data.Field) *data.Field {
	return s.linked(field, "Open these runs in telemd", "/runs?${__data.fields.selection:raw}")
}

// selection is the query of the page that lists the request's runs that have some traits.
func (r request) selection(traits ...api.Trait) string {
	filter := r.runFilter()
	filter.Limit = 0
	return api.Narrow(api.EncodeQuery(filter), traits...).Encode()
}

// fleet has a row for each value of a trait, the slowest first.
func (s *Source) fleet(ctx context.Context, r request) (data.Frames, error) {
	fleet, err := s.readFleet(ctx, r)
	if err != nil {
		return nil, err
	}
	type group = api.FleetGroup
	groups, name := fleet.Groups, func(g group) string { return cmp.Or(g.Group, model.NoValue) }
	return r.table(slices.Concat(
		[]*data.Field{s.runsLink(column("group", groups, name))},
		r.figures(
			number("runs", unitCount, groups, func(g group) float64 { return float64(g.Runs) }),
			number("machines", unitCount, groups, func(g group) float64 { return float64(g.Machines) }),
			number("p50", unitMS, groups, func(g group) float64 { return g.FrameMS.P50 }),
			number("p95", unitMS, groups, func(g group) float64 { return g.FrameMS.P95 }),
			number("p99", unitMS, groups, func(g group) float64 { return g.FrameMS.P99 }),
			shareOfBudget(groups, func(g group) (float64, float64) { return g.P95OfBudget, 1 }),
			number("slow_runs", unitCount, groups, func(g group) float64 { return float64(g.SlowRuns) }),
			number("slow", unitPercent, groups, func(g group) float64 { return 100 * float64(g.SlowRuns) / float64(g.Runs) }),
			number("hitches_per_minute", unitCount, groups, func(g group) float64 { return *cmp.Or(g.HitchesPerMinute, new(math.NaN())) }),
		),
		[]*data.Field{
			column("likely", groups, group.Likely),
			column("bound", groups, func(g group) string { return g.Bound }),
			column("causes", groups, func(g group) string { return strings.Join(g.CauseLabels(2), ", ") }),
			column("doubt", groups, func(g group) string { return g.Doubt }),
			column("selection", groups, func(g group) string { return r.selection(api.Trait{Key: fleet.By, Value: name(g)}) }),
		},
	), "group"), nil
}

// apart has a row if some trait sets the slow runs apart.
func (s *Source) apart(ctx context.Context, r request) (data.Frames, error) {
	r.Field, r.Limit = "", 1
	fleet, err := s.readFleet(ctx, r)
	var found []*api.Apart
	if fleet.Apart != nil {
		found = append(found, fleet.Apart)
	}
	return r.table([]*data.Field{
		s.runsLink(column("trait", found, func(a *api.Apart) string { return a.Summary })),
		column("selection", found, func(a *api.Apart) string { return r.selection(a.Traits...) }),
	}), err
}

// traitKeys lists what runs can be cut by: the GPU, and then whatever else they differ in.
func (s *Source) traitKeys(ctx context.Context, r request) ([]string, error) {
	r.Field, r.Limit = "", 1
	fleet, err := s.readFleet(ctx, r)
	return slices.Compact(append([]string{model.TraitGPU}, fleet.Keys...)), err
}

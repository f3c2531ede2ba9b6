package period

import (
	"cmp"
	"context"
	"slices"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	mostWorst = 5
	// spotRuns is how many of a place's slowest runs are read frame by frame.
	spotRuns = 10
	// spotCells is coarse, so that a cell has frames enough for its mean.
	spotCells       = 12
	summariesAtOnce = 500
)

func (s *Service) addHardware(ctx context.Context, d *api.Digest, runs []model.Run) error {
	// A lab's few machines play every night, and would drown the testers'.
	kind := telemetry.KindNightly
	if slices.ContainsFunc(runs, func(run model.Run) bool { return run.Kind == telemetry.KindPlaytest && run.Hardware.GPU != "" }) {
		kind = telemetry.KindPlaytest
	}
	filter := d.Filter(kind)
	filter.Role, filter.Limit = []string{telemetry.RoleClient}, mostWorst+1
	fleet, err := s.Query.Fleet(ctx, api.FleetRequest{RunFilter: filter, By: model.TraitGPU})
	for _, g := range fleet.Groups {
		if g.Group != "" && len(d.Hardware) < mostWorst {
			figures := api.DigestFigures{Runs: g.Runs, SlowRuns: g.SlowRuns, P95MS: g.FrameMS.P95, BudgetMS: g.BudgetMS}
			d.Hardware, d.HardwareKind = append(d.Hardware, api.DigestHardware{GPU: g.Group, DigestFigures: figures, Doubt: g.Doubt}), kind
		}
	}
	if fleet.Apart != nil {
		d.Apart = fleet.Apart.Summary
	}
	return err
}

type placeKey struct{ zone, device, scenario string }

// visit is one run's time in a place.
type visit struct {
	run             string
	p95MS, budgetMS float64
	slow            bool
}

// addPlaces ranks zones by their share of slow runs, and then by the median run's p95 against its budget.
func (s *Service) addPlaces(ctx context.Context, d *api.Digest, runs []model.Run) error {
	visits, err := s.visits(ctx, runs)
	if err != nil {
		return err
	}
	for key, some := range visits {
		d.Places = append(d.Places, placeOf(key, some))
	}
	// Two runs that were not slow are assumed, so that one run alone does not lead.
	share := func(p api.DigestPlace) float64 { return float64(p.SlowRuns) / float64(p.Runs+2) }
	slices.SortFunc(d.Places, func(a, b api.DigestPlace) int {
		return cmp.Or(cmp.Compare(share(b), share(a)), cmp.Compare(b.P95MS/b.BudgetMS, a.P95MS/a.BudgetMS),
			cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Device, b.Device), cmp.Compare(a.Scenario, b.Scenario))
	})
	d.Places = d.Places[:min(len(d.Places), mostWorst)]
	for i, p := range d.Places {
		slowest := visits[placeKey{p.Zone, p.Device, p.Scenario}]
		if p.SlowRuns > 0 {
			// Beside fast runs, the worst cell would be wherever only slow ones went.
			slowest = slices.DeleteFunc(slowest, func(v visit) bool { return !v.slow })
		}
		ids := lists.Map(slowest[:min(len(slowest), spotRuns)], func(v visit) string { return v.run })
		heat, err := s.Query.HeatMap(ctx, api.HeatMapRequest{RunFilter: model.RunFilter{ID: ids}, Zone: p.Zone, Cells: spotCells})
		if err != nil {
			return err
		}
		d.Places[i].Spot = worstSpot(heat.Cells)
	}
	return nil
}

// worstSpot returns the worst cell if it stands out. In a place that is even throughout, some cell is the worst by chance.
func worstSpot(cells []api.HeatCell) *api.HeatCell {
	const standsOut = 1.05
	if len(cells) == 0 {
		return nil
	}
	worst := slices.MaxFunc(cells, func(a, b api.HeatCell) int { return cmp.Compare(a.Value, b.Value) })
	if worst.Value < standsOut*lists.Median(lists.Map(cells, func(c api.HeatCell) float64 { return c.Value })) {
		return nil
	}
	return &worst
}

func (s *Service) visits(ctx context.Context, runs []model.Run) (map[placeKey][]visit, error) {
	visits := map[placeKey][]visit{}
	for some := range slices.Chunk(runs, summariesAtOnce) {
		summaries, err := s.Query.Store.Summaries(ctx, lists.Map(some, func(run model.Run) string { return run.ID }), telemetry.FrameStat)
		if err != nil {
			return nil, err
		}
		for _, run := range some {
			zones := summaries[run.ID].Zones
			for _, zone := range zones {
				if zone.FrameMS.Count == 0 || zone.Zone == "" && len(zones) > 1 || run.Role == telemetry.RoleServer {
					continue
				}
				v, key := visit{run: run.ID, p95MS: zone.FrameMS.P95, budgetMS: 1000 / zone.TargetFPS}, placeKey{zone.Zone, run.Device, run.Scenario}
				v.slow = s.Query.Rules.IsSlow(run.Run, zone.Zone, v.p95MS, v.budgetMS)
				visits[key] = append(visits[key], v)
			}
		}
	}
	return visits, nil
}

// placeOf leaves the visits the slowest first.
func placeOf(key placeKey, visits []visit) api.DigestPlace {
	slices.SortStableFunc(visits, func(a, b visit) int { return cmp.Compare(b.p95MS/b.budgetMS, a.p95MS/a.budgetMS) })
	place := api.DigestPlace{Zone: key.zone, Device: key.device, Scenario: key.scenario, Run: visits[0].run, DigestFigures: api.DigestFigures{
		Runs:     len(visits),
		P95MS:    lists.Median(lists.Map(visits, func(v visit) float64 { return v.p95MS })),
		BudgetMS: lists.Median(lists.Map(visits, func(v visit) float64 { return v.budgetMS })),
	}}
	for _, v := range visits {
		if v.slow {
			place.SlowRuns++
		}
	}
	return place
}

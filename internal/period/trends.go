package period

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func (s *Service) addTrends(ctx context.Context, d *api.Digest, runs []model.Run) error {
	// Naming the period's branches keeps those that have gone idle since.
	branches, isOfPeriod := map[string][]string{}, ofPeriod(d, runs)
	for _, run := range runs {
		if run.Kind == telemetry.KindNightly && !slices.Contains(branches[run.Device], run.Branch) {
			branches[run.Device] = append(branches[run.Device], run.Branch)
		}
	}
	// One answer holds only so many series, and no device may be crowded out.
	for _, device := range slices.Sorted(maps.Keys(branches)) {
		trends, err := s.History.Trends(ctx, api.TrendRequest{
			Game: []string{d.Game}, Branch: branches[device], Device: []string{device}, Metric: telemetry.FrameStat + ".p95", To: d.Until, Traits: d.Traits,
		})
		if err != nil {
			return err
		}
		for _, trend := range trends {
			if first := slices.IndexFunc(trend.Points, func(p model.TrendPoint) bool { return isOfPeriod(p.BuildRef) }); first >= 0 {
				trend.Points = trend.Points[max(first-1, 0):]
				s.addNightly(d, trend, slices.ContainsFunc(trends, func(other api.Trend) bool { return other.Series.Branch != trend.Series.Branch }))
			}
		}
	}
	s.addPlaytests(d, runs)
	slices.SortStableFunc(d.Trends, func(a, b api.DigestTrend) int {
		return cmp.Or(cmp.Compare(b.Last().P95MS/b.BudgetMS, a.Last().P95MS/a.BudgetMS), cmp.Compare(a.Name, b.Name))
	})
	return nil
}

func (s *Service) addNightly(d *api.Digest, trend api.Trend, nameBranch bool) {
	of := trend.Series
	t := api.DigestTrend{Name: of.Name, Device: of.Device, Kind: of.Kind, Series: of.ID, BudgetMS: trend.BudgetMS}
	if nameBranch && of.Branch != "" {
		t.Name += " on " + of.Branch
	}
	t.Points = lists.Map(trend.Points, func(p model.TrendPoint) api.DigestPoint { return api.DigestPoint{Label: p.Build, P95MS: p.Value} })
	t.Over = s.Query.Rules.IsSlow(telemetry.Run{Game: of.Game, Device: of.Device, Scenario: of.Scenario}, "", t.Last().P95MS, t.BudgetMS)
	d.Trends = append(d.Trends, t)
}

// addPlaytests follows the median run of each day, for each device and budget.
func (s *Service) addPlaytests(d *api.Digest, runs []model.Run) {
	type key struct {
		device, role string
		budgetMS     float64
	}
	p95s, slow := map[key]map[string][]float64{}, map[key]int{}
	for _, run := range runs {
		if run.Kind != telemetry.KindPlaytest || run.BudgetMS <= 0 {
			continue
		}
		k, day := key{run.Device, run.Role, run.BudgetMS}, run.Started.UTC().Format(time.DateOnly)
		if p95s[k] == nil {
			p95s[k] = map[string][]float64{}
		}
		p95s[k][day] = append(p95s[k][day], run.FrameMS.P95)
		if s.Query.Rules.IsSlow(run.Run, "", run.FrameMS.P95, run.BudgetMS) {
			slow[k]++
		}
	}
	for k, days := range p95s {
		t := api.DigestTrend{Name: cmp.Or(k.device, "no device") + " / playtests", Device: k.device, Kind: telemetry.KindPlaytest, BudgetMS: k.budgetMS, SlowRuns: slow[k]}
		if k.role == telemetry.RoleServer {
			t.Name += " / " + k.role
		}
		t.Points, t.Runs = poolDays(days)
		t.Over = s.Query.Rules.IsSlow(telemetry.Run{Game: d.Game, Device: k.device}, "", t.Last().P95MS, t.BudgetMS)
		d.Trends = append(d.Trends, t)
	}
}

// poolDays joins days until each point has runs enough that one tester's machine is not the trend.
func poolDays(p95s map[string][]float64) (points []api.DigestPoint, runs int) {
	const fewestRuns = 5
	for _, some := range p95s {
		runs += len(some)
	}
	days, from, left := slices.Sorted(maps.Keys(p95s)), 0, runs
	var pool []float64
	for i, day := range days {
		pool, left = append(pool, p95s[day]...), left-len(p95s[day])
		if left > 0 && min(len(pool), left) < fewestRuns {
			continue
		}
		if from < i {
			day = days[from] + " to " + day
		}
		points, pool, from = append(points, api.DigestPoint{Label: day, P95MS: lists.Median(pool)}), nil, i+1
	}
	return points, runs
}

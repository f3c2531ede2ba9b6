package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
)

// Culprits counts hitches over runs and builds by the scope that caused them, those that cost most time first.
func (s *Service) Culprits(ctx context.Context, request api.CulpritsRequest) ([]api.Culprit, error) {
	all, err := s.countCulprits(ctx, request)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, func(a, b api.Culprit) int {
		return cmp.Or(cmp.Compare(b.TotalMS, a.TotalMS), strings.Compare(a.Name, b.Name), strings.Compare(a.Game, b.Game))
	})
	culprits := all[min(max(request.Offset, 0), len(all)):]
	if request.Limit > 0 {
		culprits = culprits[:min(request.Limit, len(culprits))]
	}
	if err := s.findFirstBuilds(ctx, culprits, request); err != nil {
		return nil, err
	}
	for i := range culprits {
		c := &culprits[i]
		c.Cure = calltree.Cure(c.Category)
		c.Summary = fmt.Sprintf("%s: %s in %s", c.Name, plaintext.Counted(c.Hitches, "hitch"), plaintext.Counted(c.Runs, "run"))
		if c.FirstBuild != "" {
			c.Summary += ", since " + c.FirstBuild
		}
	}
	return culprits, nil
}

// findFirstBuilds looks beyond the chosen runs, builds and times, in which an old culprit would seem new.
func (s *Service) findFirstBuilds(ctx context.Context, culprits []api.Culprit, request api.CulpritsRequest) error {
	if len(culprits) == 0 || len(request.ID)+len(request.Build)+len(request.Match) == 0 && request.From.IsZero() {
		return nil
	}
	request.ID, request.Build, request.Match, request.From = nil, nil, nil, time.Time{}
	request.Name = lists.Map(culprits, func(c api.Culprit) string { return c.Name })
	ever, err := s.countCulprits(ctx, request)
	for i := range culprits {
		c := &culprits[i]
		if at := slices.IndexFunc(ever, func(e api.Culprit) bool { return e.Game == c.Game && e.Name == c.Name }); at >= 0 {
			c.FirstBuild = cmp.Or(ever[at].FirstBuild, c.FirstBuild)
		}
	}
	return err
}

func (s *Service) countCulprits(ctx context.Context, request api.CulpritsRequest) ([]api.Culprit, error) {
	rows, err := s.Store.Culprits(ctx, request.RunFilter, request.Zone, request.Name)
	if err != nil {
		return nil, err
	}
	builds := lists.Map(rows, func(row store.BuildCulprit) string { return row.Build })
	slices.Sort(builds)
	order, err := s.Store.BuildOrder(ctx, slices.Compact(builds))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b store.BuildCulprit) int {
		return cmp.Or(strings.Compare(a.Game, b.Game), strings.Compare(a.Name, b.Name),
			model.CompareBuilds(model.BuildRef{Build: a.Build, Time: order[a.GameBuild]}, model.BuildRef{Build: b.Build, Time: order[b.GameBuild]}))
	})
	culprits := []api.Culprit{}
	for i, row := range rows {
		if i == 0 || row.Game != rows[i-1].Game || row.Name != rows[i-1].Name {
			culprits = append(culprits, api.Culprit{Game: row.Game})
		}
		c := &culprits[len(culprits)-1]
		if c.Add(row.Culprit) {
			c.WorstRun, c.WorstFinding = row.WorstRun, row.WorstFinding
		}
		if row.LastSeen.After(c.LastSeen) {
			c.LastSeen = row.LastSeen
		}
		c.Runs, c.FirstBuild, c.LastBuild = c.Runs+row.Runs, cmp.Or(c.FirstBuild, row.Build), row.Build
		c.Builds = append(c.Builds, api.CulpritBuild{Build: row.Build, Hitches: row.Hitches, Runs: row.Runs, TotalMS: row.TotalMS})
	}
	return culprits, nil
}

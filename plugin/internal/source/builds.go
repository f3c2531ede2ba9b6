package source

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/model"
)

func (s *Source) builds(ctx context.Context, r request) (data.Frames, error) {
	builds, err := get[[]model.Build](ctx, s, "/builds", model.BuildFilter{
		Game: r.Filter["game"], Branch: r.Filter["branch"], From: r.from, To: r.to, Limit: r.Limit,
	})
	if err != nil {
		return nil, err
	}
	switch r.Format {
	case panelquery.FormatAnnotations:
		return annotations(s, builds, func(b model.Build) annotation {
			return annotation{
				from: b.Time, title: join(": ", "Build "+b.Build, b.Verdict), text: b.Headline,
				path: buildPath(b.Game, b.Build), tags: []string{b.Verdict, b.Branch},
			}
		}), nil
	case panelquery.FormatNumbers:
		builds = newestJudged(builds)
	}
	return r.table(append([]*data.Field{
		column("time", builds, func(b model.Build) time.Time { return b.Time }),
		column("game", builds, func(b model.Build) string { return b.Game }),
		column("branch", builds, func(b model.Build) string { return b.Branch }),
		s.buildLinked(column("build", builds, func(b model.Build) string { return b.Build })),
		column("commit", builds, func(b model.Build) string { return b.Commit }),
		column("verdict", builds, func(b model.Build) string { return cmp.Or(b.Verdict, "pending") }),
		column("deck", builds, func(b model.Build) string { return b.Deck }),
		column("headline", builds, func(b model.Build) string { return b.Headline }),
	}, r.figures(
		number("runs", unitCount, builds, func(b model.Build) float64 { return float64(b.Runs) }),
		limited(number("regressions", unitCount, builds, func(b model.Build) float64 { return float64(b.Regressions) }), 0),
	)...), "game", "branch"), nil
}

// newestJudged keeps one build of each branch. It passes over those that are
// undecided, so that an alert does not resolve while tonight's runs arrive.
func newestJudged(builds []model.Build) []model.Build {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(builds, func(b model.Build) bool {
		branch := [2]string{b.Game, b.Branch}
		if seen[branch] || b.Verdict != api.VerdictPass && b.Verdict != api.VerdictRegressed {
			return true
		}
		seen[branch] = true
		return false
	})
}

func buildPath(game, build string) string {
	return "/build?" + url.Values{"game": {game}, "build": {build}}.Encode()
}

func (s *Source) buildLinked(field *data.Field) *data.Field {
	return s.linked(field, "Open the verdict in telemd", "/build?game=${__data.fields.game}&build=${__data.fields.build:percentencode}")
}

// reason is a shift of a verdict, or a gap with no figures.
type reason struct {
	status string
	model.Shift
}

// verdict lists why a build does not pass, and what it improved.
func (s *Source) verdict(ctx context.Context, r request) (data.Frames, error) {
	gate, err := s.gateRequest(ctx, r)
	if err != nil || gate.Build == "" {
		return nil, err
	}
	verdict, err := get[api.Verdict](ctx, s, "/gate", gate)
	if err != nil {
		return nil, err
	}
	var rows []reason
	add := func(status string, shifts ...model.Shift) {
		for _, shift := range shifts {
			rows = append(rows, reason{status, shift})
		}
	}
	note := func(text string) model.Shift {
		return model.Shift{Title: text, Figure: model.Figure{Before: math.NaN(), After: math.NaN()}}
	}
	add(api.VerdictRegressed, verdict.Regressions...)
	add("unconfirmed", verdict.Unconfirmed...)
	for _, gap := range verdict.Gaps {
		add(api.VerdictInconclusive, note(gap.Message))
	}
	if len(rows) == 0 {
		add(verdict.Verdict, note(verdict.Headline))
	}
	add("improved", verdict.Improvements...)
	return r.table([]*data.Field{
		column("game", rows, func(reason) string { return gate.Game }),
		s.buildLinked(column("build", rows, func(reason) string { return gate.Build })),
		column("verdict", rows, func(x reason) string { return x.status }),
		column("title", rows, func(x reason) string { return x.Title }),
		column("causes", rows, func(x reason) string { return causes(x.Causes) }),
		column("metric", rows, func(x reason) string { return x.Metric }),
		number("before", "", rows, func(x reason) float64 { return x.Before }),
		number("after", "", rows, func(x reason) float64 { return x.After }),
		column("unit", rows, func(x reason) string { return x.Unit }),
		column("first_bad", rows, func(x reason) string { return cmp.Or(x.FirstBad, &model.BuildRef{}).Build }),
	}), nil
}

// gateRequest completes what the query names from the newest build that matches.
func (s *Source) gateRequest(ctx context.Context, r request) (api.GateRequest, error) {
	build, err := only("build", r.Filter["build"])
	if err != nil {
		return api.GateRequest{}, err
	}
	filter := model.BuildFilter{Game: r.Filter["game"], Branch: r.Filter["branch"], To: r.to, Limit: 1}
	if build != "" {
		filter.To, filter.Limit = time.Time{}, 500
	}
	builds, err := get[[]model.Build](ctx, s, "/builds", filter)
	for _, b := range builds {
		if build == "" || b.Build == build {
			return api.GateRequest{Game: b.Game, Branch: b.Branch, Build: b.Build}, nil
		}
	}
	if err == nil && build != "" {
		err = model.NotFound("none of the newest %d nightly builds is named %q", filter.Limit, build)
	}
	return api.GateRequest{}, err
}

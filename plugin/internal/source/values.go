package source

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// option is an entry of a variable's or an editor's list.
type option struct {
	Text  string `json:"text"`
	Value string `json:"value"`
}

func (s *Source) values(ctx context.Context, r request) (data.Frames, error) {
	options, err := s.options(ctx, r)
	if err != nil {
		return nil, err
	}
	return r.table([]*data.Field{
		column("text", options, func(o option) string { return o.Text }),
		column("value", options, func(o option) string { return o.Value }),
	}), nil
}

// CallResource gives the editor its suggestions: a values query, over all time.
func (s *Source) CallResource(ctx context.Context, req *backend.CallResourceRequest, sender backend.CallResourceResponseSender) error {
	var answer any
	status := http.StatusOK
	options, err := s.suggestions(ctx, req)
	answer = options
	if err != nil {
		status, answer = statusOf(err), map[string]string{"message": err.Error()}
	}
	body, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return sender.Send(&backend.CallResourceResponse{
		Status: status, Headers: map[string][]string{"Content-Type": {"application/json"}}, Body: body,
	})
}

func (s *Source) suggestions(ctx context.Context, req *backend.CallResourceRequest) ([]option, error) {
	if req.Path != "suggestions" {
		return nil, model.NotFound("there is no resource %q; the only one is suggestions", req.Path)
	}
	query, err := panelquery.Parse(req.Body)
	if err != nil {
		return nil, model.Invalid("%v", err)
	}
	return s.options(ctx, request{Query: query})
}

func (s *Source) options(ctx context.Context, r request) ([]option, error) {
	options := []option{}
	if r.Field == "run" {
		runs, err := get[[]model.Run](ctx, s, "/runs", r.runFilter())
		for _, run := range runs {
			options = append(options, option{join(" · ", run.Build, cmp.Or(run.Machine, run.Device), run.Scenario, run.ID), run.ID})
		}
		return options, err
	}
	values, err := s.distinct(ctx, r)
	for _, value := range values {
		options = append(options, option{value, value})
	}
	return options, err
}

func (s *Source) distinct(ctx context.Context, r request) ([]string, error) {
	switch r.Field {
	case "severity":
		return []string{analysis.SeverityCritical, analysis.SeverityWarning, analysis.SeverityInfo}, nil
	case "finding_state":
		return []string{analysis.StateOpen, analysis.StateClosed, analysis.StateWithdrawn}, nil
	case "event":
		return []string{
			telemetry.EventMarker, telemetry.EventSetting, telemetry.EventZone, telemetry.EventPhase,
			telemetry.EventTier, telemetry.EventSpawn, telemetry.EventDespawn, telemetry.EventDeath,
		}, nil
	case "metric":
		return s.metrics(ctx, r)
	case "rule":
		found, err := get[[]model.Finding](ctx, s, "/findings", model.FindingFilter{Game: r.Filter["game"], From: r.from, To: r.to, Limit: r.Limit})
		return unique(found, func(f model.Finding) string { return f.Rule }), err
	case "trait":
		return s.traitKeys(ctx, r)
	case "deck":
		return s.decks(ctx, r)
	case "culprit":
		found, err := s.readCulprits(ctx, r)
		return unique(found, func(c api.Culprit) string { return c.Name }), err
	case "frame":
		return s.culpritFrames(ctx, r)
	case "system":
		return s.members(ctx, r, "tier")
	case "pool":
		return s.members(ctx, r, "pool")
	}
	return get[[]string](ctx, s, "/values", api.ValuesRequest{RunFilter: r.runFilter(), Field: cmp.Or(r.Field, "game")})
}

// decks lists the devices that are Steam Decks. With none it still names one,
// since a filter on an empty list matches the runs that have no device.
func (s *Source) decks(ctx context.Context, r request) ([]string, error) {
	r.Field, r.Limit = "device", 0
	devices, err := s.distinct(ctx, r)
	devices = slices.DeleteFunc(devices, func(device string) bool { return !analysis.IsDeck(telemetry.Run{Device: device}) })
	if len(devices) == 0 {
		return []string{"deck"}, err
	}
	return devices, err
}

// members lists the x of the stats that are named family/x/anything.
func (s *Source) members(ctx context.Context, r request, family string) ([]string, error) {
	r.Field, r.Limit = "stat", 0
	stats, err := s.distinct(ctx, r)
	return unique(stats, func(stat string) string {
		if parts := strings.Split(stat, "/"); len(parts) > 2 && strings.EqualFold(parts[0], family) {
			return parts[1]
		}
		return ""
	}), err
}

// unique lists in order the names that are not empty.
func unique[Row any](rows []Row, name func(Row) string) (names []string) {
	for _, row := range rows {
		if n := name(row); n != "" {
			names = append(names, n)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

package source

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/model"
)

// parallelReads bounds the calls that one request has open against telemd.
const parallelReads = 4

// request is a query with what Grafana says around it. From and to are zero
// if the query ignores the time range.
type request struct {
	panelquery.Query
	from, to time.Time
	points   int
	interval time.Duration
}

// QueryData answers each query by itself, so that one bad query spoils no other.
func (s *Source) QueryData(ctx context.Context, req *backend.QueryDataRequest) (*backend.QueryDataResponse, error) {
	var (
		response = backend.NewQueryDataResponse()
		mu       sync.Mutex
		group    errgroup.Group
	)
	group.SetLimit(parallelReads)
	for _, query := range req.Queries {
		group.Go(func() error {
			answer := guard(func() (data.Frames, error) { return s.query(ctx, query, req.Headers["FromAlert"] == "true") })
			mu.Lock()
			defer mu.Unlock()
			response.Responses[query.RefID] = answer
			return nil
		})
	}
	return response, group.Wait()
}

// guard keeps a panic or a ragged frame, either of which would fail the whole call, to one query.
func guard(query func() (data.Frames, error)) (response backend.DataResponse) {
	defer func() {
		if cause := recover(); cause != nil {
			log.DefaultLogger.Error("a query panicked", "cause", cause, "stack", string(debug.Stack()))
			response = backend.ErrDataResponse(backend.StatusInternal, fmt.Sprint("a bug in the telemd plugin: ", cause))
		}
	}()
	frames, err := query()
	if err != nil {
		return backend.ErrDataResponseWithSource(backend.Status(statusOf(err)), backend.ErrorSourceDownstream, err.Error())
	}
	for _, frame := range frames {
		if _, err := frame.RowLen(); err != nil && len(frame.Fields) > 0 {
			return backend.ErrDataResponse(backend.StatusInternal, "a bug in the telemd plugin: "+err.Error())
		}
	}
	return backend.DataResponse{Frames: frames}
}

func statusOf(err error) int {
	if refusal, ok := api.AsError(err); ok {
		return refusal.Status
	}
	return http.StatusBadGateway
}

func (s *Source) query(ctx context.Context, query backend.DataQuery, forAlert bool) (data.Frames, error) {
	parsed, err := panelquery.Parse(query.JSON)
	if err != nil {
		return nil, model.Invalid("%v", err)
	}
	r := request{Query: parsed, points: int(query.MaxDataPoints), interval: query.Interval}
	if !r.AnyTime {
		r.from, r.to = query.TimeRange.From, query.TimeRange.To
	}
	r.Stream = r.Stream && !forAlert
	answer, known := s.answerers()[r.Kind]
	if !known {
		return nil, fmt.Errorf("a bug in the telemd plugin: nothing answers %s queries", r.Kind)
	}
	return answer(ctx, r)
}

func (s *Source) answerers() map[string]func(context.Context, request) (data.Frames, error) {
	return map[string]func(context.Context, request) (data.Frames, error){
		"series": s.series, "tiers": s.series, "passes": s.series, "spans": s.spans,
		"live": s.live, "runs": s.runs, "zones": s.zones, "configs": s.configs, "stats": s.stats,
		"histogram": s.histogram, "heatmap": s.heatMap, "events": s.events, "findings": s.findings, "problems": s.problems,
		"culprits": s.culprits, "flame": s.flame, "notes": s.notes, "fleet": s.fleet, "apart": s.apart,
		"trend": s.trend, "changes": s.changes, "builds": s.builds, "verdict": s.verdict,
		"status": s.status, "refusals": s.refusals, "values": s.values, "sql": s.sql,
	}
}

func (r request) runFilter() model.RunFilter {
	f := r.Filter
	return model.RunFilter{
		ID: f["run"], Game: f["game"], Build: f["build"], Branch: f["branch"], BuildConfig: f["build_config"],
		Kind: f["kind"], Role: f["role"], Source: f["source"], Device: f["device"], Traits: r.traits(),
		Scenario: f["scenario"], Config: f["config"], Match: f["match"], State: f["state"],
		From: r.from, To: r.to, Limit: r.Limit,
	}
}

func (r request) traits() (traits model.Traits) {
	for field, values := range r.Filter {
		for _, value := range values {
			traits.Add(field, value)
		}
	}
	return traits
}

// only returns the one value of a setting that cannot take several.
func only(what string, values []string) (string, error) {
	switch len(values) {
	case 0:
		return "", nil
	case 1:
		return values[0], nil
	}
	return "", model.Invalid("this query takes one %s, and has %d; choose one, or repeat the panel over the variable", what, len(values))
}

// Package alert tells people about problems. Each route compares what is going
// wrong in the store with what it has already announced, puts the difference
// in a stored outbox, and sends from there until the receiver accepts.
package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/triage"
)

// Service answers for the routes on any daemon, and runs them on the one that leads.
type Service struct {
	// Config has been through Complete.
	Config Config
	// PublicURL is the daemon's address as people reach it.
	PublicURL string
	Store     *store.Store
	Triage    *triage.Service
	// Digest makes what routes send weekly.
	Digest func(context.Context, api.DigestRequest) (api.Digest, error)
	NATS   *nats.Conn
	Log    *slog.Logger
}

func (s *Service) findingsURL() string { return strings.TrimRight(s.PublicURL, "/") + "/findings" }

// Run sends alerts until ctx ends. Routes run apart, so that a slow receiver delays no other.
func (s *Service) Run(ctx context.Context) {
	var routes sync.WaitGroup
	for _, route := range s.Config.Routes {
		routes.Go(func() { s.newSender(route).run(ctx) })
	}
	routes.Wait()
	<-ctx.Done()
}

// Routes says how each route is doing.
func (s *Service) Routes(ctx context.Context) ([]api.AlertRoute, error) {
	routes := []api.AlertRoute{}
	for _, route := range s.Config.Routes {
		st, err := loadState(ctx, s.Store, route.Name)
		if err != nil {
			return nil, err
		}
		routes = append(routes, api.AlertRoute{
			Name: route.Name, Type: route.Type, Firing: st.firing(),
			Unsent: len(st.Outbox), Lost: st.Lost, LastSent: st.LastSent, Error: st.Error,
		})
	}
	return routes, nil
}

// Test sends a made-up alert, or the last week's digest, down one route or all, once and past the outbox.
func (s *Service) Test(ctx context.Context, r api.AlertTestRequest) ([]api.AlertTest, error) {
	routes := slices.DeleteFunc(slices.Clone(s.Config.Routes), func(route Route) bool { return r.Route != "" && route.Name != r.Route })
	if len(s.Config.Routes) == 0 {
		return nil, model.NotFound("the daemon has no alert routes; add one under alerts in its --config file, and restart it")
	}
	if len(routes) == 0 {
		return nil, model.NotFound("there is no alert route %.80q; `telemd alerts` lists them", r.Route)
	}
	if r.Digest {
		if routes = slices.DeleteFunc(routes, func(route Route) bool { return route.Digest == "" }); len(routes) == 0 {
			return nil, model.NotFound("no such route sends a digest; give one `digest: monday 09:00` in the daemon's --config file, and restart it")
		}
	}
	now := time.Now().UTC()
	sample := api.Alert{
		Key: "test-" + strings.ToLower(rand.Text()[:8]), Status: api.AlertFiring, Reason: reasonTest, Rule: "test",
		Title: "A test of this alert route", Detail: "Somebody ran telemd alerts test. Nothing is wrong.",
		Causes: []analysis.Cause{}, URL: s.findingsURL(), Started: now,
	}
	results := make([]api.AlertTest, len(routes))
	var sends sync.WaitGroup
	for i, route := range routes {
		sends.Go(func() {
			alert := sample
			alert.Severity = route.Severity
			results[i] = api.AlertTest{Route: route.Name, Type: route.Type}
			var err error
			if r.Digest {
				err = s.testDigest(ctx, route, now)
			} else {
				err = s.send(ctx, route, newMessage(route.Name, now, []api.Alert{alert}), now)
			}
			if err != nil {
				results[i].Error = err.Error()
			}
		})
	}
	sends.Wait()
	return results, nil
}

// inOrder sorts alerts as a reader wants them: what fires first, the worst and most widespread on top.
func inOrder(alerts map[string]api.Alert) []api.Alert {
	sorted := slices.SortedFunc(maps.Values(alerts), func(a, b api.Alert) int {
		return cmp.Or(cmp.Compare(a.Status, b.Status), model.SeverityRank(b.Severity)-model.SeverityRank(a.Severity), b.Runs-a.Runs,
			cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Key, b.Key))
	})
	return append([]api.Alert{}, sorted...)
}

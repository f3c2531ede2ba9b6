package alert

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/store"
)

const (
	messageVersion = 1
	maxOutbox      = 1000
	// alertsPerMessage keeps a message under NATS's limit, and most receivers'.
	alertsPerMessage = 100
)

// state is all that a route remembers. It is stored whole, so that an alert is
// never marked as announced without its message being in the outbox.
type state struct {
	Firing map[string]api.Alert `json:"firing"`
	Outbox []api.AlertMessage   `json:"outbox"`
	// CaughtUp is when the route last had nothing left to announce. After a
	// stop, it looks back from there.
	CaughtUp time.Time `json:"caught_up"`
	// DigestedUntil is the end of the last week whose digest was queued, or when the route was given one.
	DigestedUntil time.Time `json:"digested_until,omitzero"`
	LastSent      time.Time `json:"last_sent"`
	Lost          int       `json:"lost"`
	Error         string    `json:"error"`
}

func loadState(ctx context.Context, s *store.Store, route string) (*state, error) {
	st := &state{Firing: map[string]api.Alert{}}
	stored, err := s.AlertState(ctx, route)
	if err == nil && stored != nil {
		err = json.Unmarshal(stored, st)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the state of the alert route %s: %w", route, err)
	}
	return st, nil
}

func (st *state) save(ctx context.Context, s *store.Store, route string) error {
	body, err := json.Marshal(st)
	if err != nil {
		return err
	}
	return s.PutAlertState(ctx, route, body)
}

func (st *state) firing() []api.Alert { return inOrder(st.Firing) }

// announce records changes, and queues those that the route's receiver should hear.
func (st *state) announce(route Route, now time.Time, changes map[string]api.Alert) {
	for key, alert := range changes {
		st.Firing[key] = alert
		if alert.Status == api.AlertResolved {
			delete(st.Firing, key)
		}
	}
	// People in a chat channel need not be told that an alert has merely stopped.
	news := slices.DeleteFunc(inOrder(changes), func(a api.Alert) bool {
		return route.isChat() && slices.Contains([]string{reasonQuiet, reasonSilenced, reasonGrouped}, a.Reason)
	})
	for alerts := range slices.Chunk(news, alertsPerMessage) {
		st.Outbox = append(st.Outbox, newMessage(route.Name, now, alerts))
	}
	if excess := len(st.Outbox) - maxOutbox; excess > 0 {
		st.Outbox, st.Lost = st.Outbox[excess:], st.Lost+excess
	}
}

func newMessage(route string, now time.Time, alerts []api.Alert) api.AlertMessage {
	return api.AlertMessage{Version: messageVersion, ID: "m-" + strings.ToLower(rand.Text()[:20]), Route: route, Time: now, Alerts: alerts}
}

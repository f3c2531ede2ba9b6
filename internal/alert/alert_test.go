package alert

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/triage/triagetest"
	"github.com/telemd/telemd/telemetry"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// receiver keeps every request, and answers with status.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	status   int
	requests []request
}

type request struct {
	*http.Request
	body []byte
}

func newReceiver(t *testing.T) *receiver {
	t.Helper()
	in := &receiver{status: http.StatusOK}
	in.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		in.mu.Lock()
		defer in.mu.Unlock()
		in.requests = append(in.requests, request{r, body})
		if in.status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "120")
		}
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, "cannot POST "+r.URL.Path, in.status)
	}))
	t.Cleanup(in.Close)
	return in
}

func (in *receiver) answer(status int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.status = status
}

func (in *receiver) take() (requests []request) {
	in.mu.Lock()
	defer in.mu.Unlock()
	requests, in.requests = in.requests, nil
	return requests
}

// fixture is one route, a database, and the route's receiver.
type fixture struct {
	*triagetest.Fixture
	t        *testing.T
	receiver *receiver
	sender   *routeSender
}

func newFixture(t *testing.T, route Route) *fixture {
	t.Helper()
	s := &fixture{Fixture: triagetest.New(t), t: t, receiver: newReceiver(t)}
	if route.URL == "" {
		route.URL = s.receiver.URL
	}
	service := &Service{
		Config: Config{Routes: []Route{route}}, PublicURL: "https://telemd.example/",
		Store: s.Store, Triage: s.Service, Log: slog.New(slog.DiscardHandler),
	}
	s.Must(service.Config.Complete())
	s.sender = service.newSender(service.Config.Routes[0])
	s.after(0)
	return s
}

func (s *fixture) after(d time.Duration) {
	s.t.Helper()
	s.Wait(d)
	s.Must(s.sender.step(s.t.Context(), s.Now))
}

func (s *fixture) settle() {
	s.t.Helper()
	s.after(time.Second)
	s.after(defaultGroupWait)
}

func (s *fixture) restart() { s.sender = s.sender.newSender(s.sender.route) }

// wantMessages lets changes gather, and checks the messages that came, each as a line of its alerts.
func (s *fixture) wantMessages(want ...string) (last api.AlertMessage) {
	s.t.Helper()
	s.settle()
	var got []string
	for _, r := range s.receiver.take() {
		last = api.AlertMessage{}
		s.Must(json.Unmarshal(r.body, &last))
		var alerts []string
		for _, a := range last.Alerts {
			alerts = append(alerts, fmt.Sprintf("%s %s %s", a.Rule, a.Status, a.Reason))
		}
		got = append(got, strings.Join(alerts, "; "))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("heard %q, want %q", got, want)
	}
	return last
}

func TestFortyTestersSendOneMessage(t *testing.T) {
	s := newFixture(t, Route{Type: typeWebhook})
	tester := func() model.Finding {
		run := s.Play(telemetry.Run{Build: "b1"})
		cause := s.Find(run, analysis.Finding{Rule: "pool-exhausted"})
		s.Find(run, analysis.Finding{CausedBy: cause.ID})
		return cause
	}
	var newest model.Finding
	for i := range 30 {
		newest = tester()
		if i == 0 {
			s.after(time.Second)
		}
	}
	s.Find(s.Play(telemetry.Run{}), analysis.Finding{Rule: "frame-overrun"})
	a := s.wantMessages("pool-exhausted firing new; frame-overrun firing new").Alerts[0]
	if a.Key != newest.Problem || a.Runs != 30 || a.URL != "https://telemd.example/findings/"+newest.ID || a.Build != "b1" {
		t.Errorf("the alert is %+v", a)
	}

	s.after(40 * time.Minute)
	for range 10 {
		tester()
	}
	s.restart()
	s.wantMessages()
	s.after(40 * time.Minute)
	s.wantMessages("frame-overrun resolved quiet")
	s.after(40 * time.Minute)
	s.wantMessages("pool-exhausted resolved quiet")
	s.restart()
	s.wantMessages()
}

func TestAlertFollowsTriage(t *testing.T) {
	s := newFixture(t, Route{Type: typeWebhook})
	s.Become(s.Hitch("b1"), analysis.StateWithdrawn)
	s.wantMessages()
	provisional := s.Hitch("b1")
	s.wantMessages("hitch firing new")
	s.Become(provisional, analysis.StateWithdrawn)
	s.wantMessages("hitch resolved withdrawn")

	f := s.Hitch("b1")
	s.wantMessages("hitch firing new")
	s.Find(s.Play(telemetry.Run{Build: "b1"}), analysis.Finding{Severity: analysis.SeverityCritical})
	s.wantMessages("hitch firing worse")
	s.Mark(api.TriageAcknowledged, f.ID)
	s.wantMessages()
	s.Mark(api.TriageFixed, f.ID)
	s.Hitch("b1")
	s.wantMessages("hitch resolved fixed")
	s.Hitch("b2")
	s.wantMessages("hitch firing reopened")

	_, err := s.Silence(t.Context(), api.SilenceRequest{SilenceMatch: model.SilenceMatch{Zone: "crypt"}, For: "10m"})
	s.Must(err)
	s.Find(s.Play(telemetry.Run{}), analysis.Finding{Rule: "wake-storm"})
	s.wantMessages("hitch resolved silenced")
	s.Mark(api.TriageExpected, f.ID)
	s.Wait(10 * time.Minute)
	s.wantMessages("wake-storm firing new")
}

func TestOneShiftAlertsOnce(t *testing.T) {
	s := newFixture(t, Route{Type: typeWebhook})
	first := s.Regress("n1")
	if key := s.wantMessages("regression firing new").Alerts[0].Key; key != first.ID {
		t.Errorf("the key is %s, want the shift's own id", key)
	}
	s.Wait(48 * time.Hour)
	s.Become(first, analysis.StateOpen)
	s.wantMessages()
	s.Mark(api.TriageExpected, first.Problem)
	second := s.Regress("n3")
	s.wantMessages("regression firing new; regression resolved expected")
	s.Become(second, analysis.StateClosed)
	s.wantMessages("regression resolved recovered")
}

func TestRouting(t *testing.T) {
	s := newFixture(t, Route{
		Type: typeWebhook, Severity: "critical", Game: []string{"keep"}, Device: []string{"deck"}, Kind: []string{"playtest"},
		Rule: []string{"hitch", "pool-leak"},
	})
	critical := analysis.Finding{Severity: analysis.SeverityCritical}
	s.Hitch("b1")
	for _, run := range []telemetry.Run{{Game: "other"}, {Device: "pc"}, {Kind: "nightly"}, {Started: s.Now.Add(-25 * time.Hour)}} {
		s.Find(s.Play(run), critical)
	}
	run := s.Play(telemetry.Run{})
	cause := s.Find(run, analysis.Finding{Rule: "wake-storm", Severity: analysis.SeverityCritical})
	s.wantMessages()
	// This route will not hear of the cause, so it wantMessages of the symptom.
	critical.CausedBy = cause.ID
	s.Find(run, critical)
	s.wantMessages("hitch firing new")
}

func TestOutboxOutlastsARestart(t *testing.T) {
	s := newFixture(t, Route{Type: typeWebhook})
	s.receiver.answer(http.StatusServiceUnavailable)
	s.Hitch("b1")
	tried := s.wantMessages("hitch firing new")
	routes, err := s.sender.Routes(t.Context())
	if err != nil || routes[0].Unsent != 1 || len(routes[0].Firing) != 1 || !strings.Contains(routes[0].Error, "503") {
		t.Errorf("the route is %+v (%v)", routes, err)
	}

	// This one is stored just before the daemon stops for a weekend.
	s.Find(s.Play(telemetry.Run{}), analysis.Finding{Rule: "pool-leak"})
	s.Wait(60 * time.Hour)
	s.restart()
	s.receiver.answer(http.StatusNoContent)
	s.after(0)
	if again := s.receiver.take(); len(again) != 1 || again[0].Header.Get("Webhook-Id") != tried.ID {
		t.Fatalf("got %d requests, want message %s again", len(again), tried.ID)
	}
	s.wantMessages("pool-leak firing new")
	s.wantMessages("hitch resolved quiet; pool-leak resolved quiet")
	if routes, _ := s.sender.Routes(t.Context()); routes[0].Unsent != 0 || routes[0].Error != "" {
		t.Errorf("the route is %+v", routes)
	}
}

func TestRetries(t *testing.T) {
	in, now := newReceiver(t), time.Now()
	c := (&Service{Log: slog.New(slog.DiscardHandler)}).newSender(Route{Type: typeWebhook, URL: in.URL})
	c.state = &state{Firing: map[string]api.Alert{}}
	for range maxOutbox + 3 {
		c.state.announce(c.route, now, map[string]api.Alert{"p-1": {}})
	}
	tries := func(status int, over time.Duration, want, wantUnsent, wantLost int) {
		t.Helper()
		in.answer(status)
		for end := now.Add(over); now.Before(end); now = now.Add(time.Second) {
			c.deliver(t.Context(), now)
		}
		if got := len(in.take()); got != want || len(c.state.Outbox) != wantUnsent || c.state.Lost != wantLost {
			t.Errorf("%d: %d tries, %d unsent and %d lost; want %d, %d and %d", status, got, len(c.state.Outbox), c.state.Lost, want, wantUnsent, wantLost)
		}
		c.pause, c.retry = 0, now
	}
	tries(http.StatusFound, time.Minute, 6, maxOutbox, 3)
	tries(http.StatusTooManyRequests, 5*time.Minute, 3, maxOutbox, 3)
	tries(http.StatusNotFound, 2*time.Hour, 32, maxOutbox, 3)
	tries(http.StatusBadRequest, time.Hour, maxRefusals, maxOutbox-1, 4)
	tries(http.StatusOK, 9*time.Second, 9, maxOutbox-10, 4)
}

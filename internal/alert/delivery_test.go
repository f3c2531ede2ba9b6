package alert

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// backlog is a route with messages in its outbox, and no store.
func backlog(route Route, now time.Time, messages int) *routeSender {
	r := (&Service{Log: slog.New(slog.DiscardHandler)}).newSender(route)
	r.state = &state{Firing: map[string]api.Alert{}}
	for range messages {
		r.state.announce(route, now, map[string]api.Alert{"p-1": {Key: "p-1", Rule: "hitch", Started: now, URL: "https://telemd.example"}})
	}
	return r
}

func (r *routeSender) deliverFor(t *testing.T, from time.Time, length time.Duration) {
	for now := from; now.Before(from.Add(length)); now = now.Add(shortestStep) {
		r.deliver(t.Context(), now)
	}
}

func TestDiscordIsAskedInAVersionThatCountsSeconds(t *testing.T) {
	in := newReceiver(t)
	for given, want := range map[string]string{
		"/api/webhooks/1/t?thread_id=2": "/api/v10/webhooks/1/t?thread_id=2&wait=true",
		"/api/v6/webhooks/1/t":          "/api/v10/webhooks/1/t?wait=true",
		"/api/v11/webhooks/1/t":         "/api/v11/webhooks/1/t?wait=true",
	} {
		try(t, nil, Route{Type: typeDiscord, URL: in.URL + given})
		if got := in.take()[0].RequestURI; got != want {
			t.Errorf("%s was posted to %s, want %s", given, got, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for want, header := range map[time.Duration]http.Header{
		0:                       {"Retry-After": {"soon"}},
		1500 * time.Millisecond: {"Retry-After": {"1.5"}},
		2 * time.Minute:         {"Retry-After": {"Mon, 02 Mar 2026 12:02:00 GMT"}},
		30 * time.Second:        {"Retry-After": {"Mon, 02 Mar 2026 09:00:30 GMT"}, "Date": {"Mon, 02 Mar 2026 09:00:00 GMT"}},
	} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("%v means %s, want %s", header, got, want)
		}
	}
}

func TestChatGivesUpOnADeadWebhook(t *testing.T) {
	in, now := newReceiver(t), time.Now()
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusGone} {
		in.answer(status)
		r := backlog(Route{Type: typeSlack, URL: in.URL}, now, 2)
		r.deliverFor(t, now, time.Hour)
		if tries := len(in.take()); tries != 2 || r.state.Lost != 2 || r.state.Error == "" {
			t.Errorf("%d: %d tries, and the route is %+v", status, tries, r.state)
		}
	}
}

func TestChatIsPaced(t *testing.T) {
	in, now := newReceiver(t), time.Now()
	backlog(Route{Type: typeSlack, URL: in.URL}, now, 20).deliverFor(t, now, 10*time.Second)
	if sent := len(in.take()); sent != 5 {
		t.Errorf("%d messages went out in ten seconds, want 5", sent)
	}
}

func TestAPauseCountsFromTheAnswer(t *testing.T) {
	answered := make(chan time.Time, 1)
	in := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { answered <- time.Now() }))
	defer in.Close()
	s := newFixture(t, Route{Type: typeSlack, URL: in.URL})
	s.sender.state = backlog(s.sender.route, s.Now, 1).state
	s.Must(s.sender.stepNow(t.Context()))
	if pause := s.sender.retry.Sub(<-answered); pause < chatPause {
		t.Errorf("the next message may follow after %s", pause)
	}
}

func TestAlertmanagersRefusalHoldsNothingBack(t *testing.T) {
	address, now := testenv.FreeAddr(t), time.Now()
	startAlertmanager(t, address, newReceiver(t).URL)
	r := backlog(Route{Type: typeAlertmanager, URL: "http://" + address}, now, 0)
	// Alertmanager answers 400 to a link that is no address.
	r.state.Outbox = append(r.state.Outbox, newMessage("", now, []api.Alert{{Key: "bad", Started: now, URL: "no address"}}))
	r.state.announce(r.route, now, map[string]api.Alert{
		"good":  {Key: "good", Started: now, URL: "https://telemd.example", Zone: "a@b  <c>", Title: "@here"},
		"early": {Key: "early", Started: now.Add(time.Minute), Ended: now, Status: api.AlertResolved, URL: "https://telemd.example"},
	})
	r.deliverFor(t, now, time.Second)
	if len(r.state.Outbox) != 0 || r.state.Lost != 1 {
		t.Fatalf("the route is %+v", r.state)
	}

	response, err := http.Get("http://" + address + alertmanagerPath + `?filter=zone%3D%22a@b%20%20%3Cc%3E%22`)
	testenv.Check(t, err)
	defer func() { _ = response.Body.Close() }()
	var matched []alertmanagerAlert
	testenv.Check(t, json.NewDecoder(response.Body).Decode(&matched))
	if len(matched) != 1 || strings.Contains(matched[0].Annotations["summary"], "@here") {
		t.Errorf("an exact matcher finds %+v", matched)
	}
}

func TestRefreshesWaitForNeitherTheOutboxNorTheStore(t *testing.T) {
	s := newFixture(t, Route{Type: typeAlertmanager})
	s.Hitch("b1")
	s.receiver.answer(http.StatusTooManyRequests)
	s.settle()
	s.sender.retry = s.Now.Add(longestRetryAfter)
	s.receiver.take()
	s.after(refreshEvery)
	if got := len(s.receiver.take()); got != 1 || len(s.sender.state.Outbox) != 1 {
		t.Errorf("%d refreshes with %d messages waiting, want 1 and 1", got, len(s.sender.state.Outbox))
	}

	s.Must(s.Store.Close())
	if err := s.sender.step(context.Background(), s.Now.Add(refreshEvery)); err == nil || len(s.receiver.take()) != 1 {
		t.Errorf("no refresh while the store fails (%v)", err)
	}
}

package alert

import (
	"context"
	"errors"
	"time"

	"github.com/telemd/telemd/internal/api"
)

const (
	shortestStep = 200 * time.Millisecond
	longestStep  = 5 * time.Second
	// saveEvery keeps the stored evidence fresh while there is no news.
	saveEvery = time.Minute

	firstPause   = time.Second
	longestPause = 5 * time.Minute
	// maxRefusals is how often a receiver may call a message malformed before
	// it is given up, so that it cannot hold back those behind it. That takes about an hour.
	maxRefusals = 20
)

// routeSender runs one route.
type routeSender struct {
	*Service
	route Route

	state   *state // nil until loaded
	unsaved bool
	saved   time.Time
	// gathering is when the oldest change that is not yet announced was seen.
	gathering time.Time

	pause     time.Duration
	retry     time.Time
	refusals  int
	refreshed time.Time
}

func (s *Service) newSender(route Route) *routeSender { return &routeSender{Service: s, route: route} }

func (r *routeSender) run(ctx context.Context) {
	ticker := time.NewTicker(min(max(r.Config.GroupWait/2, shortestStep), longestStep))
	defer ticker.Stop()
	for failing := false; ; {
		err := r.step(ctx, time.Now().UTC())
		if err != nil && !failing && ctx.Err() == nil {
			r.Log.Error("alerts are waiting for the store", "route", r.route.Name, "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// step looks for news, and sends what is due. Its error is the store's.
func (r *routeSender) step(ctx context.Context, now time.Time) (err error) {
	if r.state == nil {
		if r.state, err = loadState(ctx, r.Store, r.route.Name); err != nil {
			return err
		}
		if r.state.CaughtUp.IsZero() {
			r.state.CaughtUp = now
		}
	}
	if err := r.gather(ctx, now); err != nil {
		return err
	}
	// A message is stored before it is sent, so that a repeat has the same id.
	if err := r.save(ctx, now); err != nil {
		return err
	}
	r.deliver(ctx, now)
	return r.save(ctx, now)
}

func (r *routeSender) gather(ctx context.Context, now time.Time) error {
	snapshot, err := r.observe(ctx, now)
	if err != nil {
		return err
	}
	if changes := snapshot.changes(r.state.Firing); len(changes) > 0 {
		if r.gathering.IsZero() {
			r.gathering = now
		}
		if now.Sub(r.gathering) < r.Config.GroupWait {
			return nil
		}
		r.state.announce(r.route, now, changes)
		r.unsaved = true
	}
	r.gathering = time.Time{}
	// Another daemon's clock may have run ahead, and the window must never reopen.
	if now.After(r.state.CaughtUp) {
		r.state.CaughtUp = now
	}
	return nil
}

func (r *routeSender) save(ctx context.Context, now time.Time) error {
	if !r.unsaved && now.Sub(r.saved) < saveEvery {
		return nil
	}
	if err := r.state.save(ctx, r.Store, r.route.Name); err != nil {
		return err
	}
	r.unsaved, r.saved = false, now
	return nil
}

// deliver sends the oldest message alone, which also keeps within chat services' rate limits.
func (r *routeSender) deliver(ctx context.Context, now time.Time) {
	st := r.state
	switch {
	case now.Before(r.retry):
	case len(st.Outbox) > 0:
		err := r.attempt(ctx, st.Outbox[0], now)
		if answer, answered := errors.AsType[*rejection](err); answered && answer.malformed() {
			r.refusals++
		}
		if r.refusals >= maxRefusals {
			r.Log.Error("gave up an alert message that its receiver keeps refusing", "route", r.route.Name, "message", st.Outbox[0].ID, "error", err)
			st.Lost++
		} else if err != nil {
			return
		}
		st.Outbox, r.refusals, r.unsaved = st.Outbox[1:], 0, true
	case r.route.Type == typeAlertmanager && len(st.Firing) > 0 && now.Sub(r.refreshed) >= refreshEvery:
		if r.attempt(ctx, api.AlertMessage{Alerts: st.firing()}, now) == nil {
			r.refreshed = now
		}
	}
}

// attempt sends once, and after a failure sets when to try again.
func (r *routeSender) attempt(ctx context.Context, message api.AlertMessage, now time.Time) error {
	err := r.send(ctx, r.route, message, now)
	if ctx.Err() != nil {
		return err
	}
	failure := ""
	if err == nil {
		r.pause, r.state.LastSent = 0, now
	} else {
		failure = err.Error()
		r.pause = min(max(2*r.pause, firstPause), longestPause)
		r.retry = now.Add(r.pause)
		if answer, answered := errors.AsType[*rejection](err); answered {
			r.retry = now.Add(max(r.pause, answer.retryAfter))
		}
	}
	if failure != r.state.Error {
		r.state.Error, r.unsaved = failure, true
		if err != nil {
			r.Log.Warn("an alert was not delivered, and will be tried again", "route", r.route.Name, "error", err)
		}
	}
	return err
}

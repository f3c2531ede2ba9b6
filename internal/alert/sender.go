package alert

import (
	"context"
	"errors"
	"slices"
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
	// chatPause keeps within Slack's message a second, and the thirty a minute of a Discord channel.
	chatPause = 2 * time.Second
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
	// digestRetry is when a digest that could not be made is tried again.
	digestRetry time.Time
}

func (s *Service) newSender(route Route) *routeSender { return &routeSender{Service: s, route: route} }

func (r *routeSender) run(ctx context.Context) {
	ticker := time.NewTicker(min(max(r.Config.GroupWait/2, shortestStep), longestStep))
	defer ticker.Stop()
	for failing := false; ; {
		err := r.stepNow(ctx)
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

// stepNow counts a new pause from the step's end, or a slow store or receiver would use it up.
func (r *routeSender) stepNow(ctx context.Context) error {
	began, retry := time.Now(), r.retry
	err := r.step(ctx, began.UTC())
	if !r.retry.Equal(retry) {
		r.retry = r.retry.Add(time.Since(began))
	}
	return err
}

// step looks for news, and sends what is due. Its error is the store's.
func (r *routeSender) step(ctx context.Context, now time.Time) (err error) {
	// A store that hangs must not outlast an Alertmanager's lease.
	ctx, cancel := context.WithTimeout(ctx, longestPause)
	defer cancel()
	if r.state == nil {
		if r.state, err = loadState(ctx, r.Store, r.route.Name); err != nil {
			return err
		}
		if r.state.CaughtUp.IsZero() {
			r.state.CaughtUp = now
		}
	}
	r.refresh(ctx, now)
	if err := r.gather(ctx, now); err != nil {
		return err
	}
	r.queueDigests(ctx, now)
	// A message is stored before it is sent, so that a repeat has the same id.
	if err := r.save(ctx, now); err != nil {
		return err
	}
	r.deliver(ctx, now)
	return r.save(ctx, now)
}

func (r *routeSender) gather(ctx context.Context, now time.Time) error {
	if r.route.DigestOnly {
		r.state.CaughtUp = now
		clear(r.state.Firing)
		return nil
	}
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

// deliver sends the oldest message alone.
func (r *routeSender) deliver(ctx context.Context, now time.Time) {
	st := r.state
	if len(st.Outbox) == 0 || now.Before(r.retry) {
		return
	}
	err := r.attempt(ctx, st.Outbox[0], now)
	answer, answered := errors.AsType[*rejection](err)
	if answered && answer.malformed() {
		r.refusals++
	}
	if r.refusals >= maxRefusals || answered && answer.final(r.route.Type) {
		r.Log.Error("gave up an alert message that its receiver refuses", "route", r.route.Name, "message", st.Outbox[0].ID, "error", err)
		st.Lost++
	} else if err != nil {
		return
	}
	st.Outbox, r.refusals, r.unsaved = st.Outbox[1:], 0, true
}

// refresh repeats what is firing to an Alertmanager. It waits for neither the outbox nor the store, since
// an alert that is not repeated resolves there.
func (r *routeSender) refresh(ctx context.Context, now time.Time) {
	if r.route.Type != typeAlertmanager || len(r.state.Firing) == 0 || now.Sub(r.refreshed) < refreshEvery {
		return
	}
	r.refreshed = now
	for alerts := range slices.Chunk(r.state.firing(), alertsPerMessage) {
		err := r.attempt(ctx, api.AlertMessage{Alerts: alerts}, now)
		if _, answered := errors.AsType[*rejection](err); err != nil && !answered {
			return
		}
	}
}

// attempt sends once, and sets when the outbox may be tried next.
func (r *routeSender) attempt(ctx context.Context, message api.AlertMessage, now time.Time) error {
	err := r.send(ctx, r.route, message, now)
	if ctx.Err() != nil {
		return err
	}
	var failure string
	var wait time.Duration
	answer, answered := errors.AsType[*rejection](err)
	switch {
	case err == nil:
		r.pause, r.state.LastSent = 0, now
	case answered && answer.final(r.route.Type):
		failure, r.pause = err.Error(), 0
	default:
		failure, r.pause = err.Error(), min(max(2*r.pause, firstPause), longestPause)
		if answered {
			wait = answer.retryAfter
		}
	}
	if r.route.isChat() {
		wait = max(wait, chatPause)
	}
	r.retry = now.Add(max(wait, r.pause))
	if failure != r.state.Error {
		r.state.Error, r.unsaved = failure, true
		if err != nil {
			r.Log.Warn("an alert was not delivered", "route", r.route.Name, "error", err)
		}
	}
	return err
}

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

// courier runs one route.
type courier struct {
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

func (s *Service) courier(route Route) *courier { return &courier{Service: s, route: route} }

func (c *courier) run(ctx context.Context) {
	ticker := time.NewTicker(min(max(c.Config.GroupWait/2, shortestStep), longestStep))
	defer ticker.Stop()
	for failing := false; ; {
		err := c.step(ctx, time.Now().UTC())
		if err != nil && !failing && ctx.Err() == nil {
			c.Log.Error("alerts are waiting for the store", "route", c.route.Name, "error", err)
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
func (c *courier) step(ctx context.Context, now time.Time) (err error) {
	if c.state == nil {
		if c.state, err = loadState(ctx, c.Store, c.route.Name); err != nil {
			return err
		}
		if c.state.CaughtUp.IsZero() {
			c.state.CaughtUp = now
		}
	}
	if err := c.gather(ctx, now); err != nil {
		return err
	}
	// A message is stored before it is sent, so that a repeat has the same id.
	if err := c.save(ctx, now); err != nil {
		return err
	}
	c.deliver(ctx, now)
	return c.save(ctx, now)
}

func (c *courier) gather(ctx context.Context, now time.Time) error {
	situation, err := c.observe(ctx, now)
	if err != nil {
		return err
	}
	if changes := situation.changes(c.state.Firing); len(changes) > 0 {
		if c.gathering.IsZero() {
			c.gathering = now
		}
		if now.Sub(c.gathering) < c.Config.GroupWait {
			return nil
		}
		c.state.announce(c.route, now, changes)
		c.unsaved = true
	}
	c.gathering = time.Time{}
	// Another daemon's clock may have run ahead, and the window must never reopen.
	if now.After(c.state.CaughtUp) {
		c.state.CaughtUp = now
	}
	return nil
}

func (c *courier) save(ctx context.Context, now time.Time) error {
	if !c.unsaved && now.Sub(c.saved) < saveEvery {
		return nil
	}
	if err := c.state.save(ctx, c.Store, c.route.Name); err != nil {
		return err
	}
	c.unsaved, c.saved = false, now
	return nil
}

// deliver sends the oldest message alone, which also keeps within chat services' rate limits.
func (c *courier) deliver(ctx context.Context, now time.Time) {
	st := c.state
	switch {
	case now.Before(c.retry):
	case len(st.Outbox) > 0:
		err := c.attempt(ctx, st.Outbox[0], now)
		if answer, answered := errors.AsType[*rejection](err); answered && answer.malformed() {
			c.refusals++
		}
		if c.refusals >= maxRefusals {
			c.Log.Error("gave up an alert message that its receiver keeps refusing", "route", c.route.Name, "message", st.Outbox[0].ID, "error", err)
			st.Lost++
		} else if err != nil {
			return
		}
		st.Outbox, c.refusals, c.unsaved = st.Outbox[1:], 0, true
	case c.route.Type == typeAlertmanager && len(st.Firing) > 0 && now.Sub(c.refreshed) >= refreshEvery:
		if c.attempt(ctx, api.AlertMessage{Alerts: st.firing()}, now) == nil {
			c.refreshed = now
		}
	}
}

// attempt sends once, and after a failure sets when to try again.
func (c *courier) attempt(ctx context.Context, message api.AlertMessage, now time.Time) error {
	err := c.send(ctx, c.route, message, now)
	if ctx.Err() != nil {
		return err
	}
	failure := ""
	if err == nil {
		c.pause, c.state.LastSent = 0, now
	} else {
		failure = err.Error()
		c.pause = min(max(2*c.pause, firstPause), longestPause)
		c.retry = now.Add(c.pause)
		if answer, answered := errors.AsType[*rejection](err); answered {
			c.retry = now.Add(max(c.pause, answer.retryAfter))
		}
	}
	if failure != c.state.Error {
		if c.state.Error, c.unsaved = failure, true; err != nil {
			c.Log.Warn("an alert was not delivered, and will be tried again", "route", c.route.Name, "error", err)
		}
	}
	return err
}

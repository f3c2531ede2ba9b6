// Package sim plays small games without graphics, and reports them through
// the SDK. Agents move and fight, real policies decide who is updated, and a
// frame's time is the work that was done, so every spike has a cause that can
// be found. It predicts no real game.
package sim

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/telemetry"
)

// Options say what to play. The zero value is a minute of the dungeon on a PC.
type Options struct {
	// Scenario, Device and Seconds default to those at which the faults show.
	Scenario, Device string
	Seconds          float64
	// Seed decides every frame, stat and event. It has no bearing on the run's id.
	Seed uint64
	// Set holds settings by name. They beat those that a fault changes.
	Set    map[string]string
	Faults []string
	// Run describes the run. By default it has a random id, the game and
	// source "sim", the device's target, and ends about now.
	Run telemetry.Run

	// Warmup is seconds of warm-up phase, played before Seconds.
	Warmup float64
	// Tour stands in each of Zones, or in every zone, for Warmup and Seconds,
	// where a run otherwise follows the level's route.
	Tour  bool
	Zones []string
	// Clients, if set, makes the run a server, and adds a run for each client of its match.
	Clients int
	// Realtime plays no faster than the clock.
	Realtime bool
}

// Validate reports why the options cannot be played.
func (o Options) Validate() error {
	_, err := o.plan(time.Time{})
	return err
}

// Run plays one game into sink. If ctx ends first, so does the run, with its last batch.
func Run(ctx context.Context, opts Options, sink sdk.Sink) error {
	began := time.Now()
	p, err := opts.plan(began)
	if err != nil {
		return err
	}
	session, err := p.config.Start(p.script, opts.Seed, p.runs, sink)
	if err != nil {
		return err
	}
	for !session.Over() && ctx.Err() == nil {
		if err := session.Step(); err != nil {
			return fmt.Errorf("run %s: %w", p.runs[0].ID, err)
		}
		if opts.Realtime {
			keepPace(ctx, began.Add(duration(session.Now())))
		}
	}
	return cmp.Or(session.Close(context.WithoutCancel(ctx)), ctx.Err())
}

// keepPace waits for the clock once the game is well ahead of it, which takes few wake-ups.
func keepPace(ctx context.Context, reached time.Time) {
	const slack = 100 * time.Millisecond
	if ahead := time.Until(reached); ahead > slack {
		select {
		case <-ctx.Done():
		case <-time.After(ahead):
		}
	}
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Agent is one agent at one moment.
type Agent struct {
	// ID is the entity of the agent's events.
	ID    uint64 `json:"id"`
	Class string `json:"class"`
	State string `json:"state"`
	Tier  string `json:"tier"`
	// Reason is why it was last given that tier.
	Reason string `json:"reason"`
	// Distance is to the nearest player, in units.
	Distance float64 `json:"distance"`
}

// Dump plays a game up to a moment, reporting nothing, and lists its agents.
func Dump(ctx context.Context, opts Options, seconds float64) ([]Agent, error) {
	if !(seconds >= 0 && seconds <= maxSeconds) {
		return nil, fmt.Errorf("cannot dump at %v s; give a moment from 0 to %d s", seconds, maxSeconds)
	}
	p, err := opts.plan(time.Time{})
	if err != nil {
		return nil, err
	}
	if opts.Seconds != 0 && seconds > p.script.Length() {
		return nil, fmt.Errorf("cannot dump at %v s of a run of %v s; give an earlier moment or a longer run", seconds, p.script.Length())
	}
	session, err := p.config.Start(p.script, opts.Seed, p.runs, discard{})
	for err == nil && session.Now() <= seconds {
		err = cmp.Or(session.Step(), ctx.Err())
	}
	if err != nil {
		return nil, err
	}
	agents := []Agent{}
	for _, agent := range session.Agents() {
		agents = append(agents, Agent(agent))
	}
	return agents, nil
}

type discard struct{}

func (discard) Send(*telemetry.Batch) error { return nil }

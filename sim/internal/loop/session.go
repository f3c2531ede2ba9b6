package loop

import (
	"context"
	"errors"

	"github.com/telemd/telemd/sdk"
	"github.com/telemd/telemd/sim/internal/meter"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/world"
	"github.com/telemd/telemd/telemetry"
)

// A level is played unseen for a while, so that a run opens on a settled world.
const settleSeconds, settleStep = 6, 0.02

// crashAt is the share of a run after which a game with that bug dies.
const crashAt = 0.7

// Session is one game being played: a host that runs the systems, and its clients.
type Session struct {
	config  Config
	script  Script
	game    scene.Game
	players []world.Pose
	// machines holds the host, then the clients.
	machines    []*machine
	replication []*meter.Cost
}

// Start boots a machine for each run. The first is the host.
func (c Config) Start(script Script, seed uint64, runs []telemetry.Run, sink sdk.Sink) (*Session, error) {
	s := &Session{config: c, script: script, players: make([]world.Pose, c.Players)}
	for i, run := range runs {
		m, err := c.boot(run, seed, i, sink)
		if err != nil {
			return nil, err
		}
		s.machines = append(s.machines, m)
		if len(runs) > 1 {
			s.replication = append(s.replication, m.meter.Cost("cpu/replication"))
		}
	}
	host := s.machines[0].meter
	host.Muted = true
	s.game = c.Level.Start(scene.Env{Meter: host, LevelSeed: c.levelSeed, Seed: seed, Scale: c.scale})
	zone, _ := script.advance(c.Level, 0, s.players)
	for step := range int(settleSeconds / settleStep) {
		s.game.Step(scene.Tick{Now: float64(step) * settleStep, DT: settleStep, Zone: zone, Players: s.players})
	}
	host.Discard()
	host.Muted = false
	return s, nil
}

// Now is the seconds played so far.
func (s *Session) Now() float64 { return s.machines[0].now }

// Over reports whether the script has ended or the game has crashed.
func (s *Session) Over() bool { return s.Now() >= s.script.Length() || s.crashed() }

func (s *Session) crashed() bool { return s.config.bugs.Crash && s.Now() >= crashAt*s.script.Length() }

// Step plays one frame of the host, and the clients' frames that begin during it.
func (s *Session) Step() error {
	host := s.machines[0]
	zone, phase := s.script.advance(s.config.Level, host.now, s.players)
	s.game.Step(scene.Tick{Now: settleSeconds + host.now, DT: host.dt, Zone: zone, Players: s.players})
	seen := sight{zone: zone, phase: phase, pos: s.players[0].Pos, characters: s.game.Characters()}
	if clients := len(s.machines) - 1; clients > 0 {
		s.replication[0].Add(sendMS * seen.characters * float64(clients))
	}
	if err := host.endFrame(&s.config, seen); err != nil {
		return err
	}
	for i, client := range s.machines[1:] {
		seen.pos = s.players[i%len(s.players)].Pos
		if lag := s.config.Level.Lag; lag > 0 && len(s.script.Tour) == 0 {
			leg, _ := s.config.Level.Route.At(host.now - host.dt - lag*float64(i%len(s.players)))
			seen.zone = leg.Zone
		}
		for client.now < host.now {
			s.replication[i+1].Add(proxyMS * seen.characters)
			if err := client.endFrame(&s.config, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// Agents lists the game's agents as of the last frame.
func (s *Session) Agents() []scene.Agent { return s.game.Agents(s.players) }

// Close ends each run. A host that crashed says nothing more.
func (s *Session) Close(ctx context.Context) error {
	var errs []error
	for i, m := range s.machines {
		if i > 0 || !s.crashed() {
			errs = append(errs, m.recorder.Close(ctx))
		}
	}
	return errors.Join(errs...)
}

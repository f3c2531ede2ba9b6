package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

// healthySeconds outlasts the longest window of any rule.
const healthySeconds = 150

type plan struct {
	seeds, healthy int
	firstSeed      uint64
	only           string
}

// trial is one simulated run, and what the rules made of it.
type trial struct {
	options  sim.Options
	findings []analysis.Finding
}

type faultScore struct {
	sim.Fault
	trials []*trial
}

type scorecard struct {
	faults  []faultScore
	healthy []*trial
}

func score(ctx context.Context, p plan) (*scorecard, error) {
	card := &scorecard{}
	var all []*trial
	for _, fault := range sim.Faults() {
		// A regression shows across builds, not within a run.
		if fault.Rule == "regression" || p.only != "" && p.only != fault.Name {
			continue
		}
		s := faultScore{Fault: fault}
		for i := range p.seeds {
			s.trials = append(s.trials, &trial{options: sim.Options{Faults: []string{fault.Name}, Seed: p.firstSeed + uint64(i)}})
		}
		card.faults, all = append(card.faults, s), append(all, s.trials...)
	}
	if len(card.faults) == 0 {
		return nil, fmt.Errorf("no live rule is meant to catch a fault named %q; see telemd sim --list", p.only)
	}
	scenarios, devices := sim.Scenarios(), sim.Devices()
	for i := range p.healthy {
		card.healthy = append(card.healthy, &trial{options: sim.Options{
			Scenario: scenarios[i%len(scenarios)].Name, Device: devices[(i+i/len(scenarios))%len(devices)].Name,
			Seed: p.firstSeed + uint64(i), Seconds: healthySeconds,
		}})
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range append(all, card.healthy...) {
		group.Go(func() error { return t.play(ctx) })
	}
	return card, group.Wait()
}

// judge stands where the daemon does: it sees the batches and nothing else.
type judge struct {
	evaluator *rules.Evaluator
	ended     bool
}

func (j *judge) Send(b *telemetry.Batch) error {
	if j.evaluator == nil {
		j.evaluator = rules.New(b.Run, nil)
	}
	j.evaluator.Observe(b)
	j.ended = b.Last
	return nil
}

func (j *judge) findings() []analysis.Finding {
	if j.evaluator == nil {
		return nil
	}
	return j.evaluator.Finish(!j.ended)
}

func (t *trial) play(ctx context.Context) error {
	var j judge
	if err := sim.Run(ctx, t.options, &j); err != nil {
		return fmt.Errorf("%s: %w", t, err)
	}
	t.findings = j.findings()
	return nil
}

func (t *trial) String() string {
	if len(t.options.Faults) > 0 {
		return fmt.Sprintf("%s, seed %d", t.options.Faults[0], t.options.Seed)
	}
	return fmt.Sprintf("healthy %s on %s, seed %d", t.options.Scenario, t.options.Device, t.options.Seed)
}

// rootCauses counts the findings that are no symptom, those of one rule and subject as one.
func (t *trial) rootCauses() int {
	roots := map[[2]string]bool{}
	for _, f := range t.findings {
		if f.CausedBy == "" {
			roots[[2]string{f.Rule, f.Subject}] = true
		}
	}
	return len(roots)
}

// check is one thing that the rules must get right about a fault.
type check struct {
	rule string
	// stat must be the top cause of the rule's first finding, unless it is empty.
	stat string
}

func (s faultScore) checks() []check {
	// Settings alone give a wrong profile away, and the overrun is what has a cost.
	if s.Rule == "profile-mismatch" {
		return []check{{rule: s.Rule}, {"frame-overrun", s.Stat}}
	}
	return []check{{s.Rule, s.Stat}}
}

func (c check) judge(t *trial) (caught, explained bool) {
	i := slices.IndexFunc(t.findings, func(f analysis.Finding) bool { return f.Rule == c.rule })
	if i < 0 {
		return false, false
	}
	causes := t.findings[i].Causes
	return true, c.stat == "" || len(causes) > 0 && strings.EqualFold(causes[0].Name, c.stat)
}

func (c check) count(trials []*trial) (caught, explained int) {
	for _, t := range trials {
		wasCaught, wasExplained := c.judge(t)
		if wasCaught {
			caught++
		}
		if wasExplained {
			explained++
		}
	}
	return caught, explained
}

func (card *scorecard) falseAlarms() (n int) {
	for _, t := range card.healthy {
		n += len(t.findings)
	}
	return n
}

// shortfalls holds the rules to 19 in 20 caught, 18 in 20 explained, and 2 findings in 200 healthy runs.
func (card *scorecard) shortfalls() (shortfalls []string) {
	for _, s := range card.faults {
		for _, c := range s.checks() {
			switch caught, explained := c.count(s.trials); {
			case 20*caught < 19*len(s.trials):
				shortfalls = append(shortfalls, fmt.Sprintf("%s: %s fired in %d of %d runs", s.Name, c.rule, caught, len(s.trials)))
			case 20*explained < 18*len(s.trials):
				shortfalls = append(shortfalls, fmt.Sprintf("%s: the top cause was %s in %d of %d runs", s.Name, c.stat, explained, len(s.trials)))
			}
		}
	}
	if n := card.falseAlarms(); 200*n > 2*len(card.healthy) {
		shortfalls = append(shortfalls, fmt.Sprintf("%d healthy runs raised %d findings", len(card.healthy), n))
	}
	return shortfalls
}

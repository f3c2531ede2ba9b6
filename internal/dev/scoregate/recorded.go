package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/recorded"
	"github.com/telemd/telemd/telemetry"
)

// firstJudged is how many recorded nights only make history.
const firstJudged = 8

// recordedNight is a build of a real game, and what was planted in it.
type recordedNight struct {
	Build, Change string
	// Cause begins the name of the right top cause, of the given Kind. OrCause is right too.
	Cause, Kind string
	OrCause     string `json:"or_cause"`
	runs        night
}

// readNights reads the builds that a folder's truth.json lists, up to a last one if that is named.
func readNights(dir, last string) ([]recordedNight, error) {
	nights, err := recorded.Nights[recordedNight](dir)
	if err != nil {
		return nil, err
	}
	for i, n := range nights {
		if nights[i].runs, err = readRuns(dir, n.Build); err != nil {
			return nil, fmt.Errorf("%s: %w", n.Build, err)
		}
		if n.Build == last {
			return nights[:i+1], nil
		}
	}
	return nights, nil
}

func readRuns(dir, build string) (runs night, err error) {
	var recording analysis.Recording
	err = recorded.EachBatch(dir, build, func(batch *telemetry.Batch) error {
		recording.Append(batch)
		if batch.Last {
			runs, recording = append(runs, recording.Summarize(analysis.SummaryOptions{})), analysis.Recording{}
		}
		return nil
	})
	return runs, err
}

func (n recordedNight) isExplainedBy(v api.Verdict) bool {
	if len(v.Regressions) == 0 {
		return false
	}
	top := analysis.Cause{Name: v.Regressions[0].Metric}
	if causes := v.Regressions[0].Causes; len(causes) > 0 {
		top = causes[0]
	}
	return top.Name == n.OrCause || strings.HasPrefix(top.Name, n.Cause) && top.Kind == n.Kind
}

// recordedExperiments score the gate on a real game's nights: as they were
// recorded, and then shuffled, with each system made dearer in turn.
func recordedExperiments(nights []recordedNight) []experiment {
	var unchanged []night
	for _, n := range nights {
		if n.Change == "" {
			unchanged = append(unchanged, n.runs)
		}
	}
	experiments := []experiment{{"A real game's nights", func(l *lab) []score { return inOrder(l, nights) }}}
	for _, s := range []shuffled{
		{name: "shuffled", runs: runsPerNight},
		{name: "shuffled, two runs a night", runs: 2},
		{name: "shuffled, one run a night", runs: 1},
		{name: "shuffled, three earlier builds", runs: runsPerNight, earlier: 3},
		{name: "shuffled, with no sched/run_queue", runs: runsPerNight, without: "sched/"},
	} {
		s.nights = unchanged
		experiments = append(experiments, experiment{"Its unchanged nights, " + s.name, s.run})
	}
	return append(experiments, loadsOnABusyMachine(unchanged))
}

func inOrder(l *lab, nights []recordedNight) []score {
	fails, doubts := score{measure: "an unchanged night fails", never: true}, score{measure: "an unchanged night exits 3"}
	passes, right := score{measure: "a planted night passes", never: true}, score{measure: "a planted night fails with the right top cause", least: 0.7}
	var played []night
	for i, n := range nights {
		played = append(played, n.runs)
		if i < firstJudged {
			continue
		}
		v := verdictOn(game{device: "pc"}, played)
		l.trace("%s (%s): %s: %s", n.Build, n.Change, v.Verdict, v.Headline)
		if n.Change == "" {
			fails.add(v.Verdict == api.VerdictRegressed)
			doubts.add(v.Verdict == api.VerdictInconclusive)
		} else {
			passes.add(v.Verdict == api.VerdictPass)
			right.add(n.isExplainedBy(v))
		}
	}
	return []score{fails, doubts, passes, right}
}

// shuffled judges unchanged nights in random orders.
type shuffled struct {
	name   string
	nights []night
	// earlier is the length of the history; unless set, all lengths from firstJudged are tried.
	runs, earlier int
	// without begins the names of the stats to leave out.
	without string
}

func (s shuffled) draw(l *lab, trial int) (nights []night) {
	random, earlier := l.random(trial), s.earlier
	if earlier == 0 {
		earlier = firstJudged + random.IntN(max(len(s.nights)-firstJudged, 1))
	}
	for _, i := range random.Perm(len(s.nights))[:min(earlier+1, len(s.nights))] {
		n := slices.Clone(s.nights[i])
		random.Shuffle(len(n), func(a, b int) { n[a], n[b] = n[b], n[a] })
		nights = append(nights, n[:s.runs].edited(func(_ int, zone *analysis.ZoneSummary) {
			zone.Stats = slices.DeleteFunc(zone.Stats, func(stat analysis.StatSummary) bool {
				return s.without != "" && strings.HasPrefix(stat.Name, s.without)
			})
		}))
	}
	return nights
}

func (s shuffled) run(l *lab) []score {
	pc := game{device: "pc"}
	fails := score{measure: "an unchanged night fails"}
	for trial := range 4 * l.trials {
		v := verdictOn(pc, s.draw(l, trial))
		fails.add(v.Verdict == api.VerdictRegressed)
		if v.Verdict == api.VerdictRegressed {
			l.trace("%s", v.Headline)
		}
	}
	scores := []score{fails}
	if s.runs == 1 {
		return scores
	}
	// Each system in turn adds a fifth to the frame time.
	const share = 0.2
	passes, stays := score{measure: "one system adds 20% to the frame: passes"}, score{measure: "that is fixed, and one of the next two nights fails"}
	right := score{measure: "that fails with the right top cause"}
	for trial := range l.trials {
		nights := s.draw(l, trial)
		systems := systemsOf(nights[0][0].Zones[0])
		system, last := systems[trial%len(systems)], len(nights)-1
		v := verdictOn(pc, append(nights[:last:last], nights[last].dearer(system, share)))
		passes.add(v.Verdict == api.VerdictPass)
		right.add(len(v.Regressions) > 0 && len(v.Regressions[0].Causes) > 0 && liesWithin(nights[0][0].Zones[0], v.Regressions[0].Causes[0].Name, system))
		nights[last-2] = nights[last-2].dearer(system, share)
		stays.add(len(verdictOn(pc, nights).Regressions)+len(verdictOn(pc, nights[:last]).Regressions) > 0)
	}
	return slices.Concat(scores, []score{passes, right, stays}, s.faint(l))
}

// faint makes the largest system a little dearer for three nights, and then fixes it.
func (s shuffled) faint(l *lab) []score {
	const nightsDearer, share = 3, 0.065
	if s.earlier > 0 {
		return nil
	}
	scores := []score{
		{measure: "the largest system adds 6.5% to the frame: fails on the first night"},
		{measure: "fails on the second"}, {measure: "fails on the third"}, {measure: "still fails on the night of its fix"},
	}
	s.earlier = len(s.nights)
	for trial := range l.trials {
		nights := s.draw(l, trial)
		for i, first := 0, len(nights)-len(scores); i < len(scores); i++ {
			if i < nightsDearer {
				nights[first+i] = nights[first+i].dearer(systemsOf(nights[0][0].Zones[0])[0], share)
			}
			scores[i].add(verdictOn(game{device: "pc"}, nights[:first+i+1]).Verdict == api.VerdictRegressed)
		}
	}
	return scores
}

package judge

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/telemetry"
)

const (
	// A culprit is new only if chance would give such a one this rarely.
	mostChance = 0.05
	// leastLoneHitches is what it takes where one run is all that there is.
	leastLoneHitches = 3
	// burstHitches is how many hitches in a run make a run with none too unlikely for chance.
	burstHitches = 5
	// neighbourBuilds is how many builds before an onset say what the hitches were then like.
	neighbourBuilds = 3
)

// culpritOnset is a series' runs before some build and from it on. It tells which culprits began with that build.
type culpritOnset struct {
	since  string
	builds int
	// justBefore are the last few of before.
	before, justBefore, after []*Run
	earlier, later, ever      map[string]*culpritTally
}

func newCulpritOnset(nights []Night, first int) *culpritOnset {
	o := &culpritOnset{
		since: nights[first].Ref.Build, builds: len(nights) - first,
		before: RunsOf(nights[:first]), justBefore: RunsOf(nights[max(first-neighbourBuilds, 0):first]), after: RunsOf(nights[first:]),
	}
	o.earlier, o.later, o.ever = tallyCulprits(o.before), tallyCulprits(o.after), tallyCulprits(RunsOf(nights))
	return o
}

// hasScopes also holds for a run whose scopes have expired, if it kept a culprit.
func (r *Run) hasScopes() bool { return r.Scoped || r.hasCulprits() }

func (r *Run) hasCulprits() bool {
	return slices.ContainsFunc(r.Hitches, func(f analysis.Finding) bool { return len(f.Culprits) > 0 })
}

// isNew reports whether a culprit that no earlier run has is more than a rare one that they happened not to show.
func (o *culpritOnset) isNew(name string) bool {
	t := o.later[name]
	if t == nil || o.earlier[name] != nil || o.namesOldHitches(t) {
		return false
	}
	before, after := witnesses(o.before, t), witnesses(o.after, t)
	// Short runs count for less, though not for the little that hitches add to a run of the same frames.
	const sameLength = 1.05
	runsAfter := float64(len(after))
	runsBefore := min(float64(len(before)), sameLength*runsAfter*secondsOf(before, t)/max(secondsOf(after, t), 1e-9))
	own := chanceByRuns(t, runsBefore, runsAfter)
	// Many hitches in each of several runs say more than one in each, unless the game is known for bursts.
	if len(t.hitchesIn) == len(after) && len(after) > 1 && !o.hasBursts() {
		fewest := slices.Min(slices.Collect(maps.Values(t.hitchesIn)))
		own *= math.Pow(runsAfter/(runsAfter+runsBefore), runsAfter*math.Log2(float64(max(fewest, 1))))
	}
	// Any older culprit might have fallen so too, so a game with many rare ones needs more evidence.
	chance := own
	for old := range o.earlier {
		if other := chanceByRuns(o.ever[old], runsBefore, runsAfter); other <= own {
			chance += other
		}
	}
	const rounding = 1e-9
	return chance*float64(o.builds) <= mostChance+rounding
}

// chanceByRuns is the chance that all the runs that have a culprit are among the later ones, by Fisher's
// exact test. It counts runs, as hitches come in bursts: one cold shader cache gives dozens.
func chanceByRuns(t *culpritTally, runsBefore, runsAfter float64) float64 {
	seenIn, chance := float64(len(t.hitchesIn)), 1.0
	if seenIn == 1 && (runsAfter > 1 || t.Hitches < leastLoneHitches) {
		return chance
	}
	for i := 0.0; i < seenIn && chance > 0; i++ {
		chance *= (runsAfter - i) / max(runsAfter+runsBefore-i, 1)
	}
	return chance
}

// hasBursts reports whether an older culprit has many hitches in some runs, and none in others.
func (o *culpritOnset) hasBursts() bool {
	for old := range o.earlier {
		t := o.ever[old]
		if t.Hitches >= burstHitches*len(t.hitchesIn) && len(t.hitchesIn) < len(witnesses(slices.Concat(o.before, o.after), t)) {
			return true
		}
	}
	return false
}

// witnesses returns the runs that could have shown a culprit: they sent scopes, and played where it strikes.
func witnesses(runs []*Run, t *culpritTally) []*Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run *Run) bool {
		return t.hitchesIn[run] == 0 && (!run.hasScopes() || secondsOf([]*Run{run}, t) == 0)
	})
}

// secondsOf is how long some runs played in a culprit's zones.
func secondsOf(runs []*Run, t *culpritTally) (seconds float64) {
	for _, run := range runs {
		for _, zone := range run.Summary.Zones {
			if t.zones[zone.Zone] && (zone.Zone == "" || !t.zones[""]) {
				seconds += zone.Seconds
			}
		}
	}
	return seconds
}

// namesOldHitches reports whether a culprit may only be a new name for hitches that were there: as it came, about as
// many went that had no culprit, or one of its kin. That is what adding or removing a scope does.
func (o *culpritOnset) namesOldHitches(t *culpritTally) bool {
	kinPerRun := func(runs []*Run) float64 {
		hitches := 0
		for _, run := range runs {
			for _, f := range run.Hitches {
				hitches += f.Count
				for _, c := range f.Culprits {
					if !areKin(c, t.Culprit) {
						hitches -= c.Hitches
					}
				}
			}
		}
		return float64(hitches) / float64(len(runs))
	}
	return kinPerRun(o.justBefore)-kinPerRun(o.after) >= float64(t.Hitches)/float64(len(o.after))/2
}

// areKin reports whether two scopes may stand for the same hitches: one is around the other, or may have waited for it.
func areKin(a, b analysis.Culprit) bool {
	onGameThread := func(c analysis.Culprit) bool { return c.Thread == "" || c.Thread == telemetry.GameThread }
	return a.Name != b.Name && (holds(a.Name, b.Path) || holds(b.Name, a.Path) || onGameThread(a) != onGameThread(b))
}

// lostCulprits reports whether the hitches of a subject that is no scope may be old ones whose scopes are gone.
func (o *culpritOnset) lostCulprits(subject string) bool {
	perRun := func(runs []*Run) (blamed, own float64) {
		for _, run := range runs {
			for _, f := range run.Hitches {
				if strings.HasPrefix(f.Subject, analysis.ScopePrefix) {
					blamed += float64(f.Count)
				} else if strings.EqualFold(f.Subject, subject) {
					own += float64(f.Count)
				}
			}
		}
		return blamed / float64(len(runs)), own / float64(len(runs))
	}
	before, _ := perRun(o.justBefore)
	after, own := perRun(o.after)
	return before > after && before-after >= own/2
}

// holds reports whether a scope is around the last of a path.
func holds(name, path string) bool { return strings.Contains(" > "+path, " > "+name+" > ") }

// replaced names a culprit of the same place and size that stopped as a new one began.
func (o *culpritOnset) replaced(t *culpritTally) string {
	const alike = 1.5
	parent := func(c *culpritTally) string { return strings.TrimSuffix(c.Path, c.Name) }
	meanMS := func(c *culpritTally) float64 { return c.TotalMS / float64(c.Hitches) }
	for _, old := range costliestFirst(tallyCulprits(o.justBefore)) {
		ratio := meanMS(old) / meanMS(t)
		if o.later[old.Name] == nil && parent(old) == parent(t) && ratio < alike && ratio > 1/alike {
			return old.Name
		}
	}
	return ""
}

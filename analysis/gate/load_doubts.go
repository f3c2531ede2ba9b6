package gate

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/internal/robust"
)

// The test of a load can miss even a large rise: in noise, behind a longer load into
// the same zone, or where frames are missing. So the seconds are also read as they stand.

const (
	// plainSeconds is the rise that is never passed over. Half of it, in every run, is reason to doubt a build.
	plainSeconds = 30
	// usualLoadBuilds is how many builds say what is usual. Such a doubt has no finding to accept, so it must pass by itself.
	usualLoadBuilds = 5
)

// LoadDoubt says that the last build's load into a zone shows no rise by the test, and is not cleared either.
// If it has no figure and is not Partial, no earlier build has such a load to judge it against.
type LoadDoubt struct {
	Zone string
	// Usual and Seen are set if every run took far longer than usual. Seen is the fastest's seconds.
	Usual, Seen float64
	// Partial means that no run measured the load in full. Usual is then set if earlier builds did.
	Partial bool
	// Detectable is set if noise could hide a large rise. It is the least that would show, in seconds.
	Detectable float64
}

// doubtLoads looks for a doubt about a zone's loads, which have been judged.
func (z *zone) doubtLoads(builds []Build, opts Options) (LoadDoubt, bool) {
	doubt, last, longest := LoadDoubt{Zone: z.name}, builds[len(builds)-1], z.byID[metricLoad]
	if !slices.ContainsFunc(last, func(run analysis.Summary) bool { return len(z.loadsOf(run)) > 0 }) {
		return doubt, false
	}
	usual := z.usualBuilds(builds, opts)
	doubt.Partial = longest == nil || !longest.hasLastBuild()
	for _, read := range z.loadReaders(last) {
		seen, before := fastestOfEach([]Build{last}, read), fastestOfEach(usual, read)
		if len(seen) == 0 || len(before) == 0 {
			continue
		}
		level, floors := robust.Median(before), loadFloors(opts)
		if seen[0]-level > max(plainSeconds/2, floors.absolute, floors.relative*level, doubt.Seen-doubt.Usual) {
			doubt.Usual, doubt.Seen = level, seen[0]
		}
	}
	switch {
	case doubt.Seen > 0:
		return doubt, true
	case doubt.Partial:
		doubt.Usual = robust.Median(fastestOfEach(usual, func(run analysis.Summary) (float64, bool) { return ReadRun(run, z.name, metricLoad) }))
		return doubt, true
	case len(longest.against) == 0:
		return doubt, true
	}
	for _, c := range z.cells {
		if len(c.against) > 0 {
			// A team that ignores a rise need not see it.
			if _, rise := c.detectable(); rise > max(plainSeconds, 2*c.floors.absolute, doubt.Detectable) {
				doubt.Detectable = rise
			}
		}
	}
	return doubt, doubt.Detectable > 0
}

// usualBuilds returns the latest of the builds that the last is judged against.
func (z *zone) usualBuilds(builds []Build, opts Options) (usual []Build) {
	most := usualLoadBuilds
	if opts.Baseline == Previous {
		most = 1
	}
	for b := len(builds) - 2; b >= 0 && len(usual) < most; b-- {
		own := Range{b, b + 1}
		onOtherLevel := func(c *cell) bool {
			return len(c.against) > 0 && len(c.within(own)) > 0 && !slices.ContainsFunc(c.against, func(n night) bool { return n.build == b })
		}
		if !slices.ContainsFunc(z.cells, onOtherLevel) {
			usual = append(usual, builds[b])
		}
	}
	return usual
}

// loadsOf returns a run's loads into the zone, partial or not.
func (z *zone) loadsOf(run analysis.Summary) (loads []analysis.Load) {
	for _, load := range run.Loads {
		if z.name == "" || cmp.Or(load.Zone, noZone) == z.name {
			loads = append(loads, load)
		}
	}
	return loads
}

type loadReader func(analysis.Summary) (seconds float64, ok bool)

// loadReaders read a run's longest load and, if all of a build's runs have as many, each in its turn.
func (z *zone) loadReaders(build Build) []loadReader {
	readers := []loadReader{func(run analysis.Summary) (seconds float64, ok bool) {
		loads := z.loadsOf(run)
		for i, load := range loads {
			// A run may idle in a last load until it is closed.
			if i == 0 || i < len(loads)-1 || !load.Partial {
				seconds = max(seconds, load.Seconds)
			}
		}
		return seconds, len(loads) > 0
	}}
	count := 0
	for _, run := range build {
		if own := len(z.loadsOf(run)); count == 0 {
			count = own
		} else if own > 0 && own != count {
			return readers
		}
	}
	for i := range count {
		readers = append(readers, func(run analysis.Summary) (float64, bool) {
			if loads := z.loadsOf(run); len(loads) == count {
				return loads[i].Seconds, true
			}
			return 0, false
		})
	}
	return readers
}

// fastestOfEach returns the least reading of each build that has one, which a cold run does not spoil.
func fastestOfEach(builds []Build, read loadReader) (fastest []float64) {
	for _, build := range builds {
		var all []float64
		for _, run := range build {
			if seconds, ok := read(run); ok {
				all = append(all, seconds)
			}
		}
		if len(all) > 0 {
			fastest = append(fastest, slices.Min(all))
		}
	}
	return fastest
}

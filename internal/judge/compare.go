package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// Side is one side of a comparison.
type Side struct {
	Name string
	Runs []Run
	// Note says what was left out of it.
	Note string
}

// Pairing is the runs of both sides that are like for like.
type Pairing struct {
	series        model.Series
	Before, After Night
	// Earlier are builds of the first side's series, which teach its noise.
	Earlier []Night
}

// Compare judges the second side against the first, with no history.
func Compare(a, b Side, config Config) api.Verdict { return ComparePairs(a, b, Pair(a, b), config) }

// Pair matches runs by series, apart from the fields in which the two sides
// differ as wholes, which are what is being compared.
func Pair(a, b Side) []*Pairing {
	fields := func(run Run) []*string { return new(model.SeriesKeyOf(run.Record.Run)).Fields() }
	uniform := func(side Side, field int) bool {
		return !slices.ContainsFunc(side.Runs, func(run Run) bool { return *fields(run)[field] != *fields(side.Runs[0])[field] })
	}
	compared := map[int]string{}
	for field, value := range fields(b.Runs[0]) {
		if uniform(a, field) && uniform(b, field) {
			compared[field] = *value
		}
	}
	var pairs []*Pairing
	for i, side := range []Side{a, b} {
		for r := range side.Runs {
			run := &side.Runs[r]
			key := model.SeriesKeyOf(run.Record.Run)
			for field, value := range compared {
				*key.Fields()[field] = value
			}
			series := key.Series()
			at := slices.IndexFunc(pairs, func(p *Pairing) bool { return p.series.ID == series.ID })
			if at < 0 {
				at, pairs = len(pairs), append(pairs, &Pairing{series: series})
			}
			n := []*Night{&pairs[at].Before, &pairs[at].After}[i]
			n.Runs = append(n.Runs, run)
			n.Ref = refOf(n.Runs)
			if n.Ref.Build != side.Name {
				n.Ref = model.BuildRef{Build: side.Name, Time: n.Ref.Time}
			}
		}
	}
	slices.SortFunc(pairs, func(a, b *Pairing) int { return cmp.Compare(a.series.Name+a.series.ID, b.series.Name+b.series.ID) })
	return pairs
}

// ComparePairs is Compare for runs that are already paired.
func ComparePairs(a, b Side, pairs []*Pairing, config Config) api.Verdict {
	v := NewVerdict(b.Runs[0].Record.Game, a.Name, b.Name)
	v.Notes = append(v.Notes, slices.Concat(lists.Optional(a.Note), lists.Optional(b.Note))...)
	known, anyMixed := rigs{}, false
	for _, p := range pairs {
		mixed := p.isMixed(known)
		anyMixed = anyMixed || mixed
		for _, run := range p.After.Runs {
			if gap, ok := stateGap(p.series, run.Record); ok && (!mixed || gap.Kind == api.GapWaiting) {
				v.Gaps = append(v.Gaps, gap)
			}
		}
		switch nights := Played(p.Before, p.After); {
		case mixed:
			compareMixed(&v, p, config, len(pairs), known)
		case len(nights) == 2:
			comparePair(&v, p, nights, config, len(pairs))
		default:
			noteAbsence(&v, p, len(Played(p.After)) == 0)
		}
	}
	if anyMixed {
		excuseMinorSeries(&v, pairs, len(b.Runs), known)
	}
	if len(v.Series) == 0 {
		v.Gaps = slices.Insert(v.Gaps, 0, api.Gap{
			Kind: api.GapNoHistory, Message: "the two sides have no finished runs that are like for like; narrow each to one device, scenario and config",
		})
	}
	conclude(&v)
	if v.Verdict == api.VerdictInconclusive {
		// They are all that there is to show, and scripts look for them here.
		v.Regressions, v.Unconfirmed = v.Unconfirmed, v.Regressions
	}
	return v
}

func noteAbsence(v *api.Verdict, p *Pairing, ofAfter bool) {
	if ofAfter {
		v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapMissing, Series: p.series.ID, Message: p.series.Name + ": " + v.After + " has no finished run of it"})
	} else {
		v.Notes = append(v.Notes, p.series.Name+": "+v.Before+" has no finished run of it")
	}
}

func comparePair(v *api.Verdict, p *Pairing, nights []Night, config Config, pairs int) {
	opts := config.Options(gate.Previous, pairs)
	lacking := max(2-repeats(nights[0]), 0) + max(2-repeats(nights[1]), 0)
	opts.Lenient = lacking > 0
	judge := judgeSeries
	if isPlaytest(RunsOf(nights)) && zonesDiffer(nights) {
		judge = judgeByZone
		v.Notes = append(v.Notes, p.series.Name+": the sides spent their time in different zones, so only zones were compared")
	}
	h := judge(p.series, append(Played(p.Earlier...), nights...), opts)
	v.Series = append(v.Series, h.overview(true))
	h.checkLoads(v)
	h.noteThrottling(v)
	if lacking > 0 {
		addRerun(v, api.Gap{Kind: api.GapRerun, Series: p.series.ID, Message: fmt.Sprintf(
			"%s: one run cannot tell a change from noise; %s would give each side two", p.series.Name, plaintext.Counted(lacking, "more run"))}, lacking)
	}
	for _, s := range h.result.Shifts {
		if s.Worse {
			addWorse(v, p.series, h.describe(s), s.MoreRuns)
		} else {
			v.Improvements = append(v.Improvements, h.describe(s))
		}
	}
	addNewCulprits(v, h, nil)
	holdForNewCulprits(v, p.series)
	if lacking == 0 && !h.plainlyFell(v.Improvements) {
		config.checkSight(v, h)
	}
	for _, zone := range nights[0].Zones() {
		if !slices.Contains(nights[1].Zones(), zone) {
			v.Gaps = append(v.Gaps, api.Gap{
				Kind: api.GapMissing, Series: p.series.ID, Zone: zone, Message: fmt.Sprintf("%s: no run of %s reached %s", p.series.Name, v.After, zone),
			})
		}
	}
	if was, is := nights[0].Runs[0].Record.Source, nights[1].Runs[0].Record.Source; was != is {
		v.Notes = append(v.Notes, fmt.Sprintf("%s: the sides were recorded as %s and as %s, which need not measure the same", p.series.Name, was, is))
	}
}

// holdForNewCulprits withholds a pass, as a new rule does in the gate. Short runs have too few hitches for their rate to show a rise.
func holdForNewCulprits(v *api.Verdict, series model.Series) {
	if hasWorse(v, series) {
		return
	}
	for _, c := range v.NewCulprits {
		if c.Series == series.ID && c.Replaces == "" {
			summary := fmt.Sprintf("%s: hitches from %s are new", series.Name, c.Name)
			v.Gaps = append(v.Gaps, api.Gap{
				Kind: api.GapNewRule, Series: series.ID, Summary: summary,
				Message: summary + ", but too few to show in the rate of hitches; longer or more runs would tell",
			})
		}
	}
}

// repeats is how many runs a night has of its best covered zone. Runs of
// different rooms are not repeats.
func repeats(n Night) (most int) {
	visits := map[string]int{}
	for _, run := range n.Runs {
		for _, zone := range run.Summary.Zones {
			if zone.Zone != "" || len(run.Summary.Zones) == 1 {
				visits[zone.Zone]++
				most = max(most, visits[zone.Zone])
			}
		}
	}
	return most
}

package judge

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/gate"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/judge/playtest"
	"github.com/telemd/telemd/internal/lib/chipname"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// minorShare is the part of a playtest's runs under which the series that cannot be judged do not withhold a pass.
const minorShare = 0.25

// rig is what a run was played on, in one spelling.
type rig struct{ machine, gpu, cpu, driver, os string }

// rigs spares working out a spelling's key twice.
type rigs map[telemetry.Hardware]rig

func (known rigs) of(run *Run) rig {
	h := run.Record.Hardware
	r, seen := known[h]
	if !seen {
		r = rig{gpu: chipname.GPU.Key(h.GPU), cpu: chipname.CPU.Key(h.CPU), driver: h.Driver, os: h.OS}
		known[h] = r
	}
	r.machine = run.Record.Machine
	return r
}

func isPlaytest(runs []*Run) bool {
	return !slices.ContainsFunc(runs, func(run *Run) bool { return cmp.Or(run.Record.Kind, telemetry.KindPlaytest) != telemetry.KindPlaytest })
}

// valuesAmong lists, in order, the distinct values that some runs have.
func valuesAmong(runs []*Run, value func(*Run) string) []string {
	return slices.Compact(slices.Sorted(slices.Values(lists.Map(runs, value))))
}

func (p *Pairing) hasOneBuild() bool {
	build := func(run *Run) string { return run.Record.Build }
	return slices.Equal(valuesAmong(p.Before.Runs, build), valuesAmong(p.After.Runs, build))
}

// isMixed reports whether the sides are playtests whose machines must be held constant.
func (p *Pairing) isMixed(known rigs) bool {
	if !isPlaytest(p.Before.Runs) || !isPlaytest(p.After.Runs) {
		return false
	}
	// Fewer than this, each on a machine of its own with the same parts, are repeats on rented machines.
	const crowd = 4
	var parts [2]rig
	for i, runs := range [][]*Run{p.Before.Runs, p.After.Runs} {
		for _, run := range runs {
			parts[i] = known.of(runs[0])
			if r := known.of(run); r.gpu != parts[i].gpu || r.cpu != parts[i].cpu {
				return true
			}
		}
		if machines := len(valuesAmong(runs, func(run *Run) string { return run.Record.Machine })); machines > 1 && len(runs) >= crowd {
			return true
		}
	}
	differ := func(a, b string) bool { return a != b && a != "" && b != "" }
	return !p.hasOneBuild() && (differ(parts[0].gpu, parts[1].gpu) || differ(parts[0].cpu, parts[1].cpu))
}

// compareMixed judges a series of a playtest, with the hardware and the zones held constant.
func compareMixed(v *api.Verdict, p *Pairing, config Config, pairs int, known rigs) {
	var nights []Night
	for _, n := range []Night{p.Before, p.After} {
		// Testers close a game in any way they like, so a lost run's frames count.
		n.Runs = slices.DeleteFunc(slices.Clone(n.Runs), func(run *Run) bool {
			whole, _ := run.Summary.Zone("")
			return run.Record.State == model.RunLive || whole.FrameMS.Count == 0
		})
		if len(n.Runs) == 0 {
			noteAbsence(v, p, len(nights) == 1 || len(Played(p.After)) == 0)
			return
		}
		nights = append(nights, n)
	}
	runs := p.heldRuns(nights, known)
	opts := config.Options(gate.Previous, pairs)
	result := playtest.Judge(runs, opts)
	h := &seriesResult{series: p.series, nights: nights, opts: opts, result: gate.Judge([]gate.Build{result.Sides[:1], result.Sides[1:]}, opts)}
	h.result = gate.Result{Baseline: gate.Range{To: 1}, Zones: h.result.Zones, DetectablePct: result.DetectablePct}
	overview := h.overview(true)
	overview.Differences = p.unheld(overview.Differences)
	v.Series = append(v.Series, overview)

	for _, s := range result.Shifts {
		shift := p.describeMixed(h, s, known)
		switch {
		case s.Slight && s.Worse:
			v.Notes = append(v.Notes, shift.Title+"; but "+s.Doubt)
		case s.Slight:
		case !s.Worse:
			v.Improvements = append(v.Improvements, shift)
		case s.Confirmed:
			v.Regressions = append(v.Regressions, shift)
		default:
			v.Unconfirmed = append(v.Unconfirmed, shift)
			v.Gaps = append(v.Gaps, api.Gap{Kind: api.GapRerun, Series: p.series.ID, Zone: shift.Zone, Message: shift.Title + "; but " + s.Doubt})
		}
	}
	addNewCulprits(v, h, nil)
	holdForNewCulprits(v, p.series)
	config.checkMixedSight(v, h)
	h.noteMix(v, result, known)
}

// heldRuns leaves out what differs between two sides of one build as wholes, which is what is being compared.
func (p *Pairing) heldRuns(nights []Night, known rigs) []playtest.Run {
	var runs []playtest.Run
	for side, n := range nights {
		for _, run := range n.Runs {
			r := known.of(run)
			runs = append(runs, playtest.Run{Summary: run.Summary, After: side == 1, Machine: r.machine, GPU: r.gpu, CPU: r.cpu, Driver: r.driver, OS: r.os})
		}
	}
	if !p.hasOneBuild() {
		return runs
	}
	fields := func(r *playtest.Run) []*string { return []*string{&r.GPU, &r.CPU, &r.Driver, &r.OS} }
	compared := false
	for field := range 4 {
		before := map[string]bool{}
		for i := range nights[0].Runs {
			before[*fields(&runs[i])[field]] = true
		}
		isShared := slices.ContainsFunc(runs[len(nights[0].Runs):], func(r playtest.Run) bool { return before[*fields(&r)[field]] })
		// One GPU against another brings its own CPUs and drivers.
		if !isShared || compared {
			for i := range runs {
				*fields(&runs[i])[field] = "any"
			}
		}
		compared = compared || !isShared && field == 0
	}
	return runs
}

// unheld drops the differences that were held constant.
func (p *Pairing) unheld(differences []model.Difference) []model.Difference {
	return slices.DeleteFunc(differences, func(d model.Difference) bool {
		return d.Kind == kindEnvironment && (d.Name == model.TraitMachine || !p.hasOneBuild() && (d.Name == model.TraitGPU || d.Name == model.TraitCPU))
	})
}

func (p *Pairing) describeMixed(all *seriesResult, s playtest.Shift, known rigs) model.Shift {
	h, gpu := *all, ""
	switch {
	case s.OnGPU:
		h.nights = lists.Map(h.nights, func(n Night) Night {
			n.Runs = slices.DeleteFunc(slices.Clone(n.Runs), func(run *Run) bool { return known.of(run).gpu != s.GPU })
			return n
		})
		gpu = gpuName(RunsOf(h.nights), s.GPU, known)
		h.series.Name += " on " + gpu
	case s.Elsewhere:
		h.series.Name += " on the other GPUs"
	}
	shift := h.describe(s.Shift)
	shift.GPU, shift.Differences = gpu, p.unheld(shift.Differences)
	shift.Environment = slices.ContainsFunc(shift.Differences, isNewEnvironment)
	shift.Title = h.title(shift)
	return shift
}

// gpuName is the commonest spelling of a GPU among some runs.
func gpuName(runs []*Run, key string, known rigs) string {
	sent := map[string]int{}
	for _, run := range runs {
		if known.of(run).gpu == key {
			sent[run.Record.Hardware.GPU]++
		}
	}
	name := slices.MinFunc(slices.Collect(maps.Keys(sent)), func(a, b string) int { return cmp.Or(sent[b]-sent[a], strings.Compare(a, b)) })
	return cmp.Or(name, "an unnamed GPU")
}

func (c Config) checkMixedSight(v *api.Verdict, h *seriesResult) {
	overview := &v.Series[len(v.Series)-1]
	summary := h.series.Name + ": too few machines have their like on the other side"
	switch pct := h.result.DetectablePct; {
	case pct > c.maxBlindPercent() && !h.plainlyFell(v.Improvements):
		overview.Blind = true
		summary = fmt.Sprintf("%s: only a rise of %s in frame time would have shown, because like machines are few or vary", h.series.Name, overview.Detectable())
	case pct > 0:
		return
	}
	v.Gaps = append(v.Gaps, api.Gap{
		Kind: api.GapBlind, Series: h.series.ID, Summary: summary,
		Message: summary + ". More machines would help, most of all the same ones on both sides, each with its name and GPU.",
	})
}

// noteMix says what the comparison could not cover.
func (h *seriesResult) noteMix(v *api.Verdict, result playtest.Result, known rigs) {
	note := func(format string, args ...any) {
		v.Notes = append(v.Notes, h.series.Name+": "+fmt.Sprintf(format, args...))
	}
	runs := RunsOf(h.nights)
	note("%d of %s were compared, each with its like on the other side, zone by zone", len(runs)-result.Unmatched, plaintext.Counted(len(runs), "run"))
	if len(result.Unseen) > 0 {
		names := lists.Map(result.Unseen, func(key string) string { return gpuName(runs, key, known) })
		note("a rise of %d%% on one of these alone could have been missed: %s", playtest.UnseenPct, listNames(slices.Sorted(slices.Values(names))))
	}
	reached := h.nights[1].Zones()
	if missed := slices.DeleteFunc(h.nights[0].Zones(), func(zone string) bool { return slices.Contains(reached, zone) }); len(missed) > 0 {
		note("no run of %s reached %s", v.After, listNames(missed))
	}
	lost := func(n Night) int {
		return len(slices.DeleteFunc(slices.Clone(n.Runs), func(run *Run) bool { return run.Record.State != model.RunLost }))
	}
	if after := lost(h.nights[1]); after > 0 {
		note("%d of %s crashed or fell silent, against %d of %d; their frames count", after, plaintext.Counted(len(h.nights[1].Runs), "run"), lost(h.nights[0]), len(h.nights[0].Runs))
	}
}

// excuseMinorSeries turns into notes the gaps of series that few testers played between them, or none this time.
func excuseMinorSeries(v *api.Verdict, pairs []*Pairing, runs int, known rigs) {
	var kept, excused []api.Gap
	unjudged := 0
	for _, p := range pairs {
		mixed, before := p.isMixed(known), len(excused)
		for _, gap := range v.Gaps {
			switch isNews := gap.Kind == api.GapWaiting || gap.Kind == api.GapNewRule || mixed && gap.Kind == api.GapRerun; {
			case gap.Series != p.series.ID:
			case isNews:
				kept = append(kept, gap)
			default:
				excused = append(excused, gap)
			}
		}
		if len(excused) > before {
			unjudged += len(p.After.Runs)
		}
	}
	if float64(unjudged) >= minorShare*float64(runs) {
		return
	}
	v.Gaps, v.MoreRuns = append([]api.Gap{}, kept...), 0
	for _, gap := range excused {
		v.Notes = append(v.Notes, cmp.Or(gap.Summary, gap.Message))
	}
}

// zonesDiffer reports whether two sides' runs divide both their time and their frames differently among the zones.
// A slower zone moves only one of the two, whether a tour counts seconds or frames.
func zonesDiffer(nights []Night) bool {
	const apart = 0.02
	differs := func(amount func(analysis.ZoneSummary) float64) bool {
		shares := map[string]float64{}
		for side, n := range nights {
			for _, run := range n.Runs {
				for _, zone := range run.Summary.Zones[1:] {
					shares[zone.Zone] += float64(2*side-1) * amount(zone) / amount(run.Summary.Zones[0]) / float64(len(n.Runs))
				}
			}
		}
		moved := 0.0
		for _, share := range shares {
			moved += math.Abs(share) / 2
		}
		return moved > apart
	}
	hasZones := !slices.ContainsFunc(RunsOf(nights), func(run *Run) bool { return len(run.Summary.Zones) < 2 })
	return hasZones && differs(func(z analysis.ZoneSummary) float64 { return z.Seconds }) &&
		differs(func(z analysis.ZoneSummary) float64 { return float64(z.FrameMS.Count) })
}

// judgeByZone is judgeSeries without the whole runs, whose figures depend on where the time was spent.
func judgeByZone(series model.Series, nights []Night, opts gate.Options) *seriesResult {
	builds := summariesOf(nights)
	for _, build := range builds {
		for i := range build {
			build[i].Zones = build[i].Zones[1:]
		}
	}
	h := &seriesResult{series: series, nights: nights, opts: opts, result: gate.Judge(builds, opts)}
	h.weighThrottling()
	return h
}

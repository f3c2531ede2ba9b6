package rules

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// The bounds on a run's findings. Trouble that keeps returning stays in its
// last finding; past the other two bounds, a rule gathers the rest in one.
const (
	maxPerProblem = 8
	maxPerRule    = 32
	maxPerRun     = 64

	overflowSubject = "(others)"
	// refreshMS is how stale a finding that is still growing may get.
	refreshMS = 5000
)

// scope says which detections of a rule are one trouble.
type scope int

const (
	// eachZone keeps zones apart, for trouble that comes with a place.
	eachZone scope = iota
	// acrossZones follows a subject from zone to zone, under the first one.
	acrossZones
	// wholeRun belongs to no zone.
	wholeRun
)

// detection is a rule's report of trouble.
type detection struct {
	rule, subject string
	scope         scope
	// anySubject gathers all subjects under the first, as they share a cause.
	anySubject bool
	// recurs marks trouble that comes in instants. Its repeats are one finding,
	// which stays open for as long as the run might bring another.
	recurs bool
	excess
}

type episodeKey struct{ rule, subject, zone string }

// episode is a finding and what it takes to keep it up to date.
type episode struct {
	finding analysis.Finding
	key     episodeKey
	recurs  bool
	// describe writes the text, the severity and the causes. It runs only when
	// the finding is read, so a rule pays nothing for words each second.
	describe func(*analysis.Finding)
	severity string
	worst    float64
	// described is for a rule that does not describe its worst detection: the size of the one it does.
	described float64
	// worstZone and zones say where an episode that crosses zones has been.
	worstZone string
	zones     []string
	closeAtMS float64

	// cause is the episode that this one is a symptom of. A symptom's text
	// ends with its cause's note, and costs says what that cause accounts for.
	cause     *episode
	causeNote string
	costs     analysis.Cause

	// frames are the latest that it accounts for, or, for hitches, that it consists of.
	frames []uint64
	// occurrences counts a symptom's by their cause, and worstCause is that of the worst.
	occurrences map[*episode]int
	worstCause  *episode
	// counted is how many of a hitch finding's occurrences have been looked at for a culprit.
	counted int

	dirty    bool
	reported struct {
		count       int
		worst, atMS float64
		state       string
		cause       *episode
	}
}

// findingSet holds a run's findings.
type findingSet struct {
	episodes []*episode
	open     map[episodeKey]*episode
	// nextCloseMS is never later than the first closeAtMS.
	nextCloseMS float64
}

// raise records a detection. It returns nil if the rule is off. When worse is
// true the detection is the episode's worst yet, and the caller must set describe.
func (e *Evaluator) raise(s *detection) (ep *episode, worse bool) {
	rule := e.settings.switchOf(s.rule)
	if rule.isOff() {
		return nil, false
	}
	key := episodeKey{rule: s.rule}
	if !s.anySubject {
		key.subject = strings.ToLower(s.subject)
	}
	if s.scope == eachZone {
		key.zone = s.first.zone
	}
	set := &e.findings
	ep = set.open[key]
	if ep == nil {
		ep = e.openEpisode(key, s)
	}
	f := &ep.finding
	worse = f.Count == 0 || s.worst > ep.worst
	if worse {
		ep.worst, ep.worstZone = s.worst, s.worstAt.zone
		f.WorstFrame, f.Position = s.worstAt.frame, s.worstAt.place()
	}
	f.LastFrame, f.EndMS, f.Count = max(f.LastFrame, s.last.frame), max(f.EndMS, s.last.endMS), max(f.Count+s.count, 1)
	ep.dirty = true
	ep.addZone(s.last.zone)
	if rule != nil {
		ep.severity = rule.Severity
	}
	if !math.IsInf(ep.closeAtMS, 1) {
		ep.closeAtMS = e.now.endMS + *e.settings.CloseAfterS*1000
		set.nextCloseMS = min(set.nextCloseMS, ep.closeAtMS)
	}
	return ep, worse
}

func (e *Evaluator) openEpisode(key episodeKey, s *detection) *episode {
	set := &e.findings
	subject, zone, first := s.subject, s.first.zone, s.first
	ofRule, ofProblem := 0, 0
	for _, earlier := range set.episodes {
		if earlier.key.rule == key.rule {
			ofRule++
		}
		if earlier.key == key {
			ofProblem++
			// A window may reach back into the episode before, whose id it would then take.
			if earlier.finding.LastFrame >= first.frame {
				first = s.last
			}
		}
	}
	overflows := ofRule >= maxPerRule || ofRule > 0 && len(set.episodes) >= maxPerRun
	if overflows {
		key, subject = episodeKey{rule: key.rule, subject: overflowSubject}, overflowSubject
		if set.open[key] != nil {
			return set.open[key]
		}
	}
	if overflows || s.scope == wholeRun {
		zone = ""
	}
	ep := &episode{key: key, recurs: s.recurs, finding: analysis.Finding{
		Rule: s.rule, Subject: subject, State: analysis.StateOpen, Zone: zone,
		Run: e.run.ID, Game: e.run.Game, Build: e.run.Build, Device: e.run.Device,
		FirstFrame: first.frame, StartMS: first.startMS,
	}}
	ep.finding.Identify()
	if s.recurs || overflows || ofProblem+1 >= maxPerProblem {
		ep.closeAtMS = math.Inf(1)
	}
	if set.open == nil {
		set.open = map[episodeKey]*episode{}
	}
	set.episodes, set.open[key] = append(set.episodes, ep), ep
	return ep
}

// place gives the position with the digits that the game sent.
func (m *moment) place() []float64 {
	if !m.placed {
		return nil
	}
	place := make([]float64, len(m.position))
	for axis, v := range m.position {
		place[axis], _ = strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
	}
	return place
}

func (ep *episode) addZone(zone string) {
	const mostZones = 6
	if zone != "" && zone != ep.finding.Zone && len(ep.zones) < mostZones && !slices.Contains(ep.zones, zone) {
		ep.zones = append(ep.zones, zone)
	}
}

func (set *findingSet) closeExpired(nowMS float64) {
	if nowMS < set.nextCloseMS {
		return
	}
	set.nextCloseMS = math.Inf(1)
	for _, ep := range set.episodes {
		switch {
		case ep.closed():
		case nowMS >= ep.closeAtMS:
			set.close(ep)
		default:
			set.nextCloseMS = min(set.nextCloseMS, ep.closeAtMS)
		}
	}
}

func (ep *episode) closed() bool { return ep.finding.State == analysis.StateClosed }

func (set *findingSet) close(ep *episode) {
	ep.finding = ep.render()
	ep.finding.State, ep.describe, ep.zones, ep.dirty = analysis.StateClosed, nil, nil, true
	delete(set.open, ep.key)
}

// render returns the finding as it stands, sharing no memory that will change.
func (ep *episode) render() analysis.Finding {
	f := ep.finding
	if !ep.closed() {
		f.Severity = analysis.SeverityWarning
		ep.describe(&f)
		f.Severity = cmp.Or(ep.severity, f.Severity)
		if ep.cause != nil {
			symptomOf(&f, ep.cause)
		}
		f.Detail = sentences(f.Detail, ep.zoneNote())
	}
	f.Causes = append([]analysis.Cause{}, f.Causes...)
	f.Position, f.Evidence, f.Culprits = slices.Clone(f.Position), slices.Clone(f.Evidence), slices.Clone(f.Culprits)
	return f
}

func symptomOf(f *analysis.Finding, cause *episode) {
	f.CausedBy, f.Detail = cause.finding.ID, sentences(f.Detail, cause.causeNote)
	f.Advice = sentences("Start with the "+cause.finding.Rule+" finding that causes this.", f.Advice)
}

func (ep *episode) zoneNote() string {
	text := ""
	if ep.finding.Subject == overflowSubject {
		text = "The run has too many findings to list, so this one gathers the rest of its rule and describes the worst."
	}
	if len(ep.zones) == 0 || ep.finding.Zone == "" && text == "" {
		return text
	}
	text = sentences(text, "Also seen in "+strings.Join(ep.zones, ", ")+".")
	if ep.worstZone != ep.finding.Zone && ep.worstZone != "" {
		text = sentences(text, "The worst frame is in "+ep.worstZone+".")
	}
	return text
}

func (set *findingSet) changed(nowMS float64) []analysis.Finding {
	var changed []analysis.Finding
	for _, ep := range set.episodes {
		reported, f := &ep.reported, &ep.finding
		if ep.dirty && (reported.state != f.State || reported.cause != ep.cause || f.Count >= 2*reported.count ||
			ep.worst-reported.worst > math.Abs(reported.worst)/4 || nowMS-reported.atMS >= refreshMS) {
			reported.state, reported.cause, reported.count, reported.worst, reported.atMS = f.State, ep.cause, f.Count, ep.worst, nowMS
			ep.dirty, changed = false, append(changed, ep.render())
		}
	}
	return changed
}

func (set *findingSet) finish() []analysis.Finding {
	final := make([]analysis.Finding, 0, len(set.episodes))
	for _, ep := range set.episodes {
		if !ep.closed() {
			set.close(ep)
		}
		final = append(final, ep.render())
	}
	// The sort is stable, which keeps a cause before its symptom in the same frame.
	slices.SortStableFunc(final, func(a, b analysis.Finding) int { return cmp.Compare(a.FirstFrame, b.FirstFrame) })
	return final
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

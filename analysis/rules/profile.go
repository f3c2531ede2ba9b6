package rules

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

const ruleProfileMismatch = "profile-mismatch"

var profileMismatchRule = rule{
	id:    ruleProfileMismatch,
	order: orderProfile,
	defaults: func(s *Settings) {
		s.ProfileMismatch = profileMismatchSettings{MediumGPUIndex: new(320.0), DeckSettings: map[string]string{keyScale: "60"}}
	},
	start: func() watcher { return &profileMismatch{} },
}

type profileMismatchSettings struct {
	Switch         `yaml:",inline"`
	MediumGPUIndex *float64          `yaml:"medium_gpu_index,omitempty" range:"0 1000000"`
	DeckSettings   map[string]string `yaml:"deck_settings,omitempty"`
}

// unmeasuredGPUIndex is the placeholder of a benchmark that never ran.
const unmeasuredGPUIndex = 50

// profileMismatch finds graphics settings that do not suit the device.
type profileMismatch struct {
	// found is the judgement of the declared settings at version, under limits.
	found   mismatch
	version int
	limits  *Settings
}

type mismatch struct {
	subject, title, detail, advice string
	// slows is false for settings that are lower than they need be.
	slows bool
}

func (*profileMismatch) reset() {}

func (r *profileMismatch) onBlock(e *Evaluator) {
	if r.version != e.declared.version || r.limits != e.settings {
		r.found, r.version, r.limits = judgeProfile(e), e.declared.version, e.settings
	}
	found := r.found
	if found.title == "" {
		return
	}
	size := 0.0
	if found.slows {
		size = 1
	}
	// Settings outlast a loading screen, however long, so the finding does too.
	s := detection{rule: ruleProfileMismatch, subject: found.subject, scope: wholeRun, recurs: true, excess: e.span(size)}
	// It happened once, however long it lasts.
	s.count = 0
	ep, worse := e.raise(&s)
	if !worse {
		return
	}
	if found.slows {
		ep.causeNote = found.title + "."
	}
	ep.describe = func(f *analysis.Finding) {
		f.Title, f.Detail, f.Advice = found.title, found.detail, found.advice
		if !found.slows {
			f.Severity = analysis.SeverityInfo
		}
	}
}

func judgeProfile(e *Evaluator) mismatch {
	switch {
	case e.run.Role == telemetry.RoleServer:
		return mismatch{}
	case analysis.IsDeck(e.run):
		return judgeDeck(&e.declared, e.settings.ProfileMismatch.DeckSettings)
	}
	level, index, needed := e.declared.level(), e.declared.number(keyGPUIndex), *e.settings.ProfileMismatch.MediumGPUIndex
	if level == "" || index == 0 || index == unmeasuredGPUIndex || e.declared.deliberate(keyLevelSource) || (level == "low") == (index < needed) {
		return mismatch{}
	}
	return mismatch{
		subject: keyLevel, slows: index < needed,
		title:  fmt.Sprintf("Scalability level %s does not fit a GPU of index %s", level, plaintext.Rounded(index)),
		detail: fmt.Sprintf("A GPU under %s belongs on low, and any other on medium. Nobody chose this level by hand.", plaintext.Rounded(needed)),
		advice: "Check how the level is chosen at start-up, and whether a stale benchmark result was saved.",
	}
}

func judgeDeck(d *declared, pinned map[string]string) mismatch {
	found := mismatch{
		subject: keyDeviceProfile, slows: true, title: "This run's settings are not the Deck's",
		advice: "Check that the build selects the Deck's device profile, and that nothing of higher priority overrides it.",
	}
	var wrong []string
	if profile := d.values[keyDeviceProfile]; profile != "" && !strings.Contains(strings.ToLower(profile), "deck") {
		found.title = "This run lacks the Deck's device profile"
		wrong = append(wrong, fmt.Sprintf("%s is %.80s", keyDeviceProfile, profile))
	}
	level, chosen := d.level(), d.deliberate(keyLevelSource)
	if level != "" && level != "low" && !chosen {
		wrong = append(wrong, fmt.Sprintf("%s is %s, not low", keyLevel, level))
	}
	for _, name := range sortedKeys(pinned) {
		key := strings.ToLower(name)
		// Each level has its own scale, so choosing a level is choosing that too.
		excused := d.deliberate(key+sourceSuffix) || key == keyScale && chosen
		if value := d.values[key]; value != "" && !excused && !sameSetting(value, pinned[name]) {
			wrong = append(wrong, fmt.Sprintf("%s is %.80s, not %s", name, value, pinned[name]))
		}
	}
	if len(wrong) == 0 {
		return mismatch{}
	}
	found.detail = strings.Join(wrong, "; ") + "."
	return found
}

// level returns the scalability level's name, or "" if it is not one that is known.
func (d *declared) level() string {
	names, level := []string{"low", "medium", "high", "epic"}, strings.ToLower(d.values[keyLevel])
	if n, err := strconv.Atoi(level); err == nil && n >= 0 && n < len(names) {
		return names[n]
	}
	if slices.Contains(names, level) {
		return level
	}
	return ""
}

// deliberate reports whether a source setting says that a person made the choice.
func (d *declared) deliberate(sourceKey string) bool {
	return listed([]string{"flag", "editor", "user"}, d.values[sourceKey])
}

func sameSetting(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 32)
	y, errY := strconv.ParseFloat(b, 32)
	return strings.EqualFold(a, b) || errX == nil && errY == nil && x == y
}

package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

const scopeFlag = "--frame-scope NAME"

// These are shares of the time from one frame's start to the next.
const (
	// wholeShare is what the frame's scope must usually fill for its length to be the frame time.
	wholeShare = 0.75
	// guessShare is what a scope of an unknown name must fill to be taken for the frame.
	guessShare = 0.9
)

var (
	// frameNames are what engines call a frame, the surest first.
	frameNames = []string{"FEngineLoop::Tick", "RunLoop", "PlayerLoop", "Frame", "MainLoop", "GameLoop", "FireAnimationFrame"}
	// frameMark matches an instant that starts a frame.
	frameMark  = regexp.MustCompile(`(?i)^(begin|start|new|draw)?[ _]?frame[ _]?(mark(er)?|begin|start)?$`)
	mainThread = regexp.MustCompile(`(?i)^(game|main|crrenderermain)[ _]?(thread)?$`)
)

// framedTrace is a trace that is cut into frames.
type framedTrace struct {
	*trace
	// by is the scope or the instant that stands for a frame.
	by     tallyKey
	frames []traceFrame
	// byStarts means that a frame lasts until the next one starts.
	byStarts bool
	// threadNames has the name that each thread goes by, and lanes that name's place in a batch's order.
	threadNames []string
	lanes       []int
	// sums has the stat that each thread's work counts toward.
	sums []string
}

type traceFrame struct {
	start, end int64
	ms         float64
}

// column says where the frame times come from, as a run's source does.
func (f *framedTrace) column() string {
	name := f.names.texts[f.by.name]
	if f.byStarts {
		return name + " to " + name
	}
	return name
}

func (t *trace) findFrames(ctx context.Context, asked string) (*framedTrace, error) {
	by, err := t.frameKey(asked)
	if err != nil {
		return nil, err
	}
	f := &framedTrace{trace: t, by: by, frames: make([]traceFrame, 0, t.tallies[by].count)}
	err = t.records.each(ctx, func(r record) error {
		isWithin := len(f.frames) > 0 && r.end() <= f.frames[len(f.frames)-1].end
		switch {
		case by != tallyKey{r.thread, r.name, r.kind}:
		case t.export != nil:
			f.frames = append(f.frames, traceFrame{r.start, r.end(), float64(r.value)})
		case !isWithin:
			f.frames = append(f.frames, traceFrame{r.start, r.end(), inMS(r.length)})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if t.export == nil {
		f.chooseFrameTime()
	}
	if len(f.frames) == 0 {
		return nil, fmt.Errorf("%q comes only once, so it marks no frame; give %s%s", t.names.texts[by.name], scopeFlag, t.suggestions())
	}
	f.nameThreads()
	return f, nil
}

// chooseFrameTime takes the scope's length for the frame time if that is most of
// the frame, and otherwise the time from one start to the next.
func (f *framedTrace) chooseFrameTime() {
	shares := make([]float64, 0, len(f.frames))
	var gapsMS, longestMS float64
	for i, next := range f.frames[1:] {
		period := inMS(next.start - f.frames[i].start)
		gap := max(period-f.frames[i].ms, 0)
		shares, gapsMS, longestMS = append(shares, f.frames[i].ms/period), gapsMS+gap, max(longestMS, gap)
	}
	name, share := f.names.texts[f.by.name], median(shares)
	f.byStarts = f.by.kind == instantRecord || share < wholeShare
	if !f.byStarts {
		const noticeableMS = 50
		if whole := inMS(f.frames[len(f.frames)-1].end - f.frames[0].start); gapsMS > 0.05*whole || longestMS > noticeableMS {
			f.warn(fmt.Sprintf("%s ms, and up to %s at a time, pass between one %s and the next, and count toward no frame",
				plaintext.Rounded(gapsMS), plaintext.Rounded(longestMS), name))
		}
		return
	}
	if f.by.kind == scopeRecord {
		f.warn(fmt.Sprintf("%s fills only %.0f%% of a frame, so a frame's time runs from one start of it to the next", name, 100*share))
	}
	for i, next := range f.frames[1:] {
		f.frames[i].end, f.frames[i].ms = next.start, inMS(next.start-f.frames[i].start)
	}
	f.frames = f.frames[:len(f.frames)-1]
}

// nameThreads calls the frames' thread game, as the wire does, and tells apart threads that share a name.
func (f *framedTrace) nameThreads() {
	uses := map[string]int{telemetry.GameThread: 1}
	for _, thread := range f.threads {
		uses[thread.name]++
	}
	for i, thread := range f.threads {
		name := thread.name
		switch {
		case f.export != nil:
			name = cmp.Or(name, telemetry.GameThread)
		case uint32(i) == f.by.thread:
			name = telemetry.GameThread
		case name == "":
			name = "thread " + thread.id
		case uses[name] > 1:
			name += " (" + thread.id + ")"
		}
		f.threadNames, f.sums = append(f.threadNames, cleanName(name)), append(f.sums, f.sumOf(uint32(i)))
	}
	byWire := func(a, b string) int {
		return telemetry.CompareScopes(telemetry.Scope{Thread: a}, telemetry.Scope{Thread: b})
	}
	sorted := slices.SortedFunc(slices.Values(f.threadNames), byWire)
	f.lanes = lists.Map(f.threadNames, func(name string) int {
		lane, _ := slices.BinarySearchFunc(sorted, name, byWire)
		return lane
	})
}

// frameKey finds the scope or the instant that stands for a frame: the one asked for, or else the one that it must be.
func (t *trace) frameKey(asked string) (tallyKey, error) {
	switch {
	case t.export != nil && t.tallies[t.export.frames] == nil:
		return tallyKey{}, errNoFrames
	case t.export != nil:
		return t.export.frames, nil
	case len(t.tallies) == 0:
		return tallyKey{}, errors.New(strings.Join(append([]string{"the trace has no scopes"}, t.warnings()...), "; "))
	case asked != "":
		return t.askedKey(asked)
	}
	for _, known := range frameNames {
		keys := t.keys(func(key tallyKey, name string) bool { return key.kind == scopeRecord && strings.EqualFold(name, known) })
		if len(keys) > 0 {
			return keys[0], nil
		}
	}
	marks := t.keys(func(key tallyKey, name string) bool {
		return key.kind == instantRecord && t.tallies[key].count > 1 && frameMark.MatchString(name)
	})
	if len(marks) > 0 {
		return marks[0], nil
	}
	return t.guessedKey()
}

// askedKey matches a name exactly, then in any letter case, then as the end of a qualified name.
func (t *trace) askedKey(asked string) (tallyKey, error) {
	wanted := scopeName(strings.TrimSpace(asked))
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == wanted },
		func(name string) bool { return strings.EqualFold(name, wanted) },
		func(name string) bool { return strings.HasSuffix(fold(name), "::"+fold(wanted)) },
	} {
		keys := t.keys(func(_ tallyKey, name string) bool { return matches(name) })
		if len(keys) == 0 {
			continue
		}
		if other := slices.IndexFunc(keys, func(key tallyKey) bool { return key.name != keys[0].name }); other >= 0 {
			return tallyKey{}, fmt.Errorf("--frame-scope %q fits both %q and %q; give the whole name",
				asked, t.names.texts[keys[0].name], t.names.texts[keys[other].name])
		}
		return keys[0], nil
	}
	return tallyKey{}, fmt.Errorf("no scope is named %.80q, which --frame-scope asks for%s", asked, t.suggestions())
}

// guessedKey takes the scope that fills the trace, if all that do so come equally often.
func (t *trace) guessedKey() (tallyKey, error) {
	const fewest = 8
	filling := slices.DeleteFunc(t.likeliest(), func(key tallyKey) bool {
		sum := t.tallies[key]
		return sum.count < fewest || sum.share() < guessShare || 2*(sum.last-sum.first) < t.last-t.first
	})
	if len(filling) > 0 {
		best := t.tallies[filling[0]]
		meanMS := best.totalNS / 1e6 / float64(best.count)
		hasRival := slices.ContainsFunc(filling, func(key tallyKey) bool { return math.Abs(float64(t.tallies[key].count-best.count)) > 2 })
		if !hasRival && meanMS >= 0.25 && meanMS <= 1000 {
			t.warn(fmt.Sprintf("%q is taken for the frame, since it fills the trace; confirm or correct that with %s", t.names.texts[filling[0].name], scopeFlag))
			return filling[0], nil
		}
	}
	return tallyKey{}, fmt.Errorf("cannot tell which scope is the frame; name one that comes once a frame with %s%s", scopeFlag, t.suggestions())
}

// share is how much of the time from the first of the scopes to the last they fill.
func (t *tally) share() float64 { return t.totalNS / float64(max(t.last-t.first, 1)) }

// keys lists the matching tallies: scopes before instants, a main thread's first, and then the most frequent.
func (t *trace) keys(matches func(key tallyKey, name string) bool) []tallyKey {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(t.tallies)), func(key tallyKey) bool { return !matches(key, t.names.texts[key.name]) })
	rank := lists.Map(t.threads, func(thread traceThread) int {
		if mainThread.MatchString(thread.name) {
			return 0
		}
		return 1
	})
	slices.SortFunc(keys, func(a, b tallyKey) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), rank[a.thread]-rank[b.thread], t.tallies[b].count-t.tallies[a].count,
			cmp.Compare(t.tallies[a].first, t.tallies[b].first), cmp.Compare(a.thread, b.thread), cmp.Compare(a.name, b.name))
	})
	return keys
}

// likeliest lists what repeats, by the time that it takes.
func (t *trace) likeliest() []tallyKey {
	keys := t.keys(func(key tallyKey, _ string) bool { return t.tallies[key].count > 1 })
	slices.SortStableFunc(keys, func(a, b tallyKey) int { return cmp.Compare(t.tallies[b].totalNS, t.tallies[a].totalNS) })
	return keys
}

func (t *trace) suggestions() string {
	const most = 5
	keys := t.likeliest()
	if len(keys) == 0 {
		return "; nothing in this trace comes more than once"
	}
	return "; the likeliest are " + strings.Join(lists.Map(keys[:min(len(keys), most)], func(key tallyKey) string {
		return fmt.Sprintf("%.80q (%s)", t.names.texts[key.name], plaintext.Counted(t.tallies[key].count, "time"))
	}), ", ")
}

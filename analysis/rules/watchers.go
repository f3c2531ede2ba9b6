package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// watcher is one rule's state for one subject. It appears with the first batch
// that names its stat, which depends on the cuts, so it must stay as it began
// for as long as that stat is absent.
type watcher interface {
	// reset forgets its windows, at a gap or when play stops.
	reset()
}

// A watcher implements those of these that it needs.
type (
	// frameWatcher sees each play frame, and blockWatcher each block as it ends.
	frameWatcher interface{ onFrame(*Evaluator) }
	blockWatcher interface{ onBlock(*Evaluator) }
	zoneWatcher  interface{ onZone(*Evaluator) }
	// gapWatcher is told when frames are missing.
	gapWatcher interface{ onGap() }
	// statWatcher serves a whole run, and is told of each of its rule's stats.
	statWatcher interface{ onStat(*Evaluator, watchedStat) }
	// playEndWatcher is told that unbroken play has ended, before any reset.
	playEndWatcher interface{ onPlayEnd(*Evaluator) }
	// endWatcher is told that the run ended, and whether it fell silent.
	endWatcher interface{ onEnd(e *Evaluator, lost bool) }
)

type entry struct {
	watcher
	rule *rule
	// input is the stat's place in the rule's list. key is its name, or the rule's id.
	input int
	key   string
}

type watchers struct {
	all    []entry
	frames []frameWatcher
	blocks []blockWatcher
	zones  []zoneWatcher
	// countsUpdates says that some stat has counted the updates in a frame.
	countsUpdates bool
}

// add keeps the watchers in an order that does not depend on when they came.
func (w *watchers) add(added entry) {
	at, _ := slices.BinarySearchFunc(w.all, added, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.rule.order, b.rule.order), cmp.Compare(a.input, b.input), strings.Compare(a.key, b.key))
	})
	w.all = slices.Insert(w.all, at, added)
	w.frames, w.blocks, w.zones = listening(w.frames, w.all), listening(w.blocks, w.all), listening(w.zones, w.all)
}

func listening[T any](list []T, all []entry) []T {
	list = list[:0]
	for _, e := range all {
		if listener, ok := e.watcher.(T); ok {
			list = append(list, listener)
		}
	}
	return list
}

func (e *Evaluator) startRules() {
	for _, r := range builtInRules {
		if r.start != nil {
			e.watchers.add(entry{watcher: r.start(), rule: r, key: r.id})
		}
	}
	e.watchStat(telemetry.FrameStat, telemetry.FrameStat, nil)
}

// watchStat hands a stat to the rules that it is a main input of.
func (e *Evaluator) watchStat(key, name string, col *column) {
	for _, r := range builtInRules {
		input := r.input(e, key)
		if input < 0 {
			continue
		}
		stat := watchedStat{key: key, subject: r.subject(input, name), column: col}
		if r.watch != nil {
			e.watchers.add(entry{r.watch(e, stat), r, input, key})
			continue
		}
		at := slices.IndexFunc(e.watchers.all, func(w entry) bool { return w.rule == r })
		e.watchers.all[at].watcher.(statWatcher).onStat(e, stat)
	}
}

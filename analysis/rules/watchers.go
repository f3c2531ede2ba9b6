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

// A watcher is told of play frames, of blocks as they end, or of new zones.
type (
	frameWatcher interface{ onFrame(*Evaluator) }
	blockWatcher interface{ onBlock(*Evaluator) }
	zoneWatcher  interface{ onZone(*Evaluator) }
)

// turn orders the watchers. Causes go before their symptoms, which link to them.
type turn int

const (
	turnProfile turn = iota
	turnState
	turnBurst
	turnPool
	turnSleep
	turnWake
	turnUpdates
	turnPeriod
	turnBudget
	turnSymptom
)

type entry struct {
	watcher
	turn turn
	key  string
}

type watchers struct {
	all    []entry
	frames []frameWatcher
	blocks []blockWatcher
	zones  []zoneWatcher
	memory *memoryGrowth
	// countsUpdates says that some stat has counted the updates in a frame.
	countsUpdates bool
}

// add keeps the watchers in an order that does not depend on when they came.
func (w *watchers) add(t turn, key string, added watcher) {
	at, _ := slices.BinarySearchFunc(w.all, entry{turn: t, key: key}, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), strings.Compare(a.key, b.key))
	})
	w.all = slices.Insert(w.all, at, entry{added, t, key})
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

func (e *Evaluator) watchAlways() {
	w := &e.watchers
	w.memory = &memoryGrowth{}
	w.add(turnProfile, "", &profileMismatch{})
	w.add(turnState, "mem", w.memory)
	w.add(turnSymptom, ruleHitch, hitches{})
	w.add(turnSymptom, ruleFrameOverrun, &frameOverrun{})
	if e.config.mayBudget(e.run, telemetry.FrameStat) {
		w.add(turnBudget, telemetry.FrameStat, newStatBudget(e, nil))
	}
}

// isWatched reports whether a lower-case name is in a family that rules read.
func isWatched(key string) bool {
	switch family, _, _ := strings.Cut(key, "/"); family {
	case "tier", "sleeps", "wakes", "sleep_due", "ticks", "spawn", "despawn", "pool", "perception", "mem":
		return true
	}
	return false
}

// watchStat starts the rules that a stat is the main input of.
func (e *Evaluator) watchStat(key string, col *column, budgeted bool) {
	w, sibling := &e.watchers, e.columns.get
	if budgeted {
		w.add(turnBudget, key, newStatBudget(e, col))
	}
	family, rest, _ := strings.Cut(key, "/")
	_, subject, _ := strings.Cut(col.info.Name, "/")
	switch {
	case key == "game_ms":
		w.add(turnPeriod, key, &tickAlignment{signal: col})
	case rest == "":
	case key == "spawn/count":
		w.add(turnBurst, key, spawnBurst{spawns: col})
	case key == "spawn/environment_alive":
		w.add(turnState, key, &densityOverflow{alive: col})
	case key == "despawn/forced":
		w.add(turnState, key, &despawnChurn{forced: col, spawns: sibling("spawn/count"), cost: sibling("spawn/ms")})
	case key == "perception/max_wait_ms":
		w.add(turnState, key, &perceptionStarved{wait: col})
	case key == "perception/passes":
		w.add(turnUpdates, key, &tickAlignment{signal: col, system: "perception"})
	case family == "ticks":
		w.add(turnUpdates, key, &tickAlignment{signal: col, system: subject})
	case family == "sleeps":
		w.add(turnSleep, key, &hibernateSpike{sleeps: col, system: subject})
	case family == "wakes":
		w.add(turnWake, key, &wakeStorm{wakes: col, system: subject})
	case family == "sleep_due":
		w.add(turnState, key, &hibernationStalled{due: col, sleeps: sibling("sleeps/" + rest), system: subject})
	case family == "mem":
		w.memory.watch(key, col)
	case family == "pool":
		e.watchPool(key, subject, col)
	}
}

func (e *Evaluator) watchPool(key, nameAndStat string, col *column) {
	slash := strings.LastIndexByte(nameAndStat, '/')
	if slash <= 0 {
		return
	}
	pool, sibling := nameAndStat[:slash], e.columns.get
	prefix := key[:strings.LastIndexByte(key, '/')+1]
	switch key[len(prefix):] {
	case "misses":
		e.watchers.add(turnPool, key, &poolExhausted{pool: pool, misses: col, active: sibling(prefix + "active"), free: sibling(prefix + "free")})
	case "active":
		e.watchers.add(turnState, key, &poolLeak{
			pool: pool, active: col, inUse: sibling(prefix + "in_use"), spawns: sibling("spawn/count"), despawns: sibling("despawn/count"),
		})
	}
}

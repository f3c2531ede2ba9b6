package rules

import (
	"slices"
	"strings"
)

// rule describes a built-in rule. To add one, write a file with its descriptor
// and its watcher, list it in builtInRules, and give it a field of Settings.
type rule struct {
	id    string
	order order
	// defaults fills in the rule's own field.
	defaults func(*Settings)

	// stats are the rule's main inputs, as lower-case names in which one * after
	// the first slash may stand for the subject. configuredStat adds those that the config names.
	stats          []string
	configuredStat func(e *Evaluator, key string) bool
	// alsoReads are the other stats that it needs. Times are always kept.
	alsoReads []string

	// A rule has a watcher for each of its stats, made by watch, or one for the
	// whole run, made by start. With neither, tierEvents calls it.
	watch func(*Evaluator, watchedStat) watcher
	start func() watcher
}

var builtInRules = []*rule{
	&frameOverrunRule, &hitchRule, &hibernateSpikeRule, &wakeStormRule, &tierFlappingRule, &hibernationStalledRule,
	&tierViolationRule, &densityOverflowRule, &profileMismatchRule, &statBudgetRule, &spawnBurstRule, &despawnChurnRule,
	&poolExhaustedRule, &poolLeakRule, &perceptionStarvedRule, &tickAlignmentRule, &memoryGrowthRule, &runLostRule,
	&busyMachineRule, &poolOversizedRule, &throttledRule,
}

// order says when a rule sees a frame. Causes go before their symptoms, which link to them.
type order int

const (
	orderProfile order = iota
	orderState
	orderBurst
	orderPool
	orderSleep
	orderWake
	orderPeriod
	orderBudget
	// The machine is blamed only for a frame that no system has been shown to account for.
	orderMachine
	orderSymptom
)

// watchedStat is a stat that is a rule's main input.
type watchedStat struct {
	// key is its lower-case name, and subject what the * stood for, as the game spelled it.
	key, subject string
	// column is nil for frame times.
	column *column
}

// input returns the place in stats of the name that a key fits, or -1.
func (r *rule) input(e *Evaluator, key string) int {
	if r.configuredStat != nil && r.configuredStat(e, key) {
		return len(r.stats)
	}
	return indexOfStat(r.stats, key)
}

func indexOfStat(names []string, key string) int {
	return slices.IndexFunc(names, func(name string) bool {
		prefix, suffix, hasSubject := strings.Cut(name, "*")
		return key == name || hasSubject && len(key) >= len(name) && strings.HasPrefix(key, prefix) && strings.HasSuffix(key, suffix)
	})
}

// subject returns the part of a stat's name that the * of an input stands for.
func (r *rule) subject(input int, name string) string {
	if input < len(r.stats) {
		if prefix, suffix, hasSubject := strings.Cut(r.stats[input], "*"); hasSubject {
			return name[len(prefix) : len(name)-len(suffix)]
		}
	}
	return ""
}

// isRead reports whether any rule reads the stat of a lower-case name.
func (e *Evaluator) isRead(key string) bool {
	family, _, _ := strings.Cut(key, "/")
	return indexOfStat(statsByFamily[family], key) >= 0 ||
		slices.ContainsFunc(builtInRules, func(r *rule) bool { return r.configuredStat != nil && r.configuredStat(e, key) })
}

// statsByFamily has the names that rules list, by their first part. A capture
// may hold thousands of stats, and most are of no use here.
var statsByFamily = func() map[string][]string {
	names := map[string][]string{}
	for _, r := range builtInRules {
		for _, name := range slices.Concat(r.stats, r.alsoReads) {
			family, _, _ := strings.Cut(name, "/")
			names[family] = append(names[family], name)
		}
	}
	return names
}()

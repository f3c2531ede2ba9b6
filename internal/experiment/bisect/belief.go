package bisect

import (
	"cmp"
	"math"
	"slices"
)

const (
	// anotherCulprit is the prior odds of each culprit after the first, and noCulprit of ends that differed by chance.
	anotherCulprit, noCulprit = 0.15, 0.1
	// An account this much less likely than the best, in nats, is tried on one machine only.
	hopelessAccount = 12
	// leastNoise keeps a game that repeats exactly from making every guess impossible.
	leastNoise = 0.002
)

// belief is what the runs say of the culprits that have not been found yet.
type belief struct {
	// probability is each revision's of being the next one, if there is one. none is that of there being no more.
	probability []float64
	none        float64
	// creep is the probability of a rise that no one revision made.
	creep float64
	// step is the likeliest size of the next one.
	step float64
	// upset means that the last run was probably slow, or that the machine's speed jumped.
	upset bool
}

// account is a choice of up to two classes as those that hold a culprit.
type account struct {
	classes   []int
	logWeight float64
	story     story
}

// weighing compares accounts of some runs.
type weighing struct {
	filter
	found []int
	// classes are the suspects that no run has told apart, and suspects counts them all.
	classes  [][]int
	suspects int
	machines []machine
	// least is the smallest step that makes a culprit.
	least float64

	accounts []account
	best     account
}

// believe weighs every revision as the next culprit, alone and beside another.
func believe(f filter, found []int, cleared []bool, least float64) belief {
	w := &weighing{filter: f, found: found, least: least, machines: machinesFor(f.observations), best: account{logWeight: math.Inf(-1)}}
	w.classify(cleared)
	for class := range w.classes {
		w.weigh(class)
	}
	if len(found)+2 <= mostCulprits && len(w.classes) > 1 {
		w.weighPairs()
	}
	w.weigh()
	return w.belief()
}

func (w *weighing) classify(cleared []bool) {
	var played []int
	for _, o := range w.observations {
		if !slices.Contains(played, o.revision) {
			played = append(played, o.revision)
		}
	}
	index, key := map[string]int{}, make([]byte, len(played))
	for change, r := range w.graph.revisions {
		if r.Outside || cleared[change] {
			continue
		}
		for i, revision := range played {
			key[i] = byte(w.graph.holds[revision].Bit(change))
		}
		class, known := index[string(key)]
		if !known {
			class, index[string(key)], w.classes = len(w.classes), len(w.classes), append(w.classes, nil)
		}
		w.classes[class], w.suspects = append(w.classes[class], change), w.suspects+1
	}
}

// weighPairs tries partners for the likeliest class, then for its best partner, and so on, since all pairs would be too many.
func (w *weighing) weighPairs() {
	const rounds = 3
	var tried []int
	for range rounds {
		next, weight := -1, math.Inf(-1)
		for _, a := range w.accounts {
			for _, class := range a.classes {
				if a.logWeight > weight && !slices.Contains(tried, class) {
					next, weight = class, a.logWeight
				}
			}
		}
		if next < 0 {
			return
		}
		tried = append(tried, next)
		for other := range w.classes {
			if !slices.Contains(tried, other) {
				w.weigh(min(next, other), max(next, other))
			}
		}
	}
}

func (w *weighing) weigh(classes ...int) {
	culprits, prior := slices.Clone(w.found), 1.0
	for i, class := range classes {
		culprits = append(culprits, w.classes[class][0])
		prior *= anotherCulprit * float64((i+1)*len(w.classes[class])) / float64(w.suspects)
	}
	if len(culprits) == 0 {
		prior = noCulprit * anotherCulprit
	}
	a, bestMachine := account{classes: classes, logWeight: math.Inf(-1)}, math.Inf(-1)
	for _, m := range w.machines {
		weight, story := w.explain(culprits, m)
		weight += math.Log(prior)
		for i := range classes {
			weight += math.Log(max(story.chanceAbove(len(w.found)+i, w.least), 1e-9))
		}
		if weight > bestMachine {
			bestMachine, a.story = weight, story
		}
		a.logWeight = max(a.logWeight, weight) + math.Log1p(math.Exp(-math.Abs(a.logWeight-weight)))
		if a.logWeight < w.best.logWeight-hopelessAccount {
			break
		}
	}
	if w.accounts = append(w.accounts, a); a.logWeight > w.best.logWeight {
		w.best = a
	}
}

// belief follows one culprit at a time: of an account's two, the one nearer the likeliest class.
func (w *weighing) belief() belief {
	b := belief{probability: make([]float64, len(w.graph.revisions)), none: 1, creep: w.creep(), upset: w.best.story.upset}
	if len(w.classes) == 0 {
		return b
	}
	some := w.accounts[:len(w.accounts)-1]
	top := slices.MaxFunc(some, func(a, b account) int { return cmp.Compare(a.logWeight, b.logWeight) })
	shares, total := make([]float64, len(w.classes)), 0.0
	for _, a := range some {
		weight := math.Exp(a.logWeight - top.logWeight)
		total += weight
		for _, class := range a.classes {
			shares[class] += weight
		}
	}
	anchor := w.classes[slices.Index(shares, slices.Max(shares))][0]
	nearer := func(a account) int {
		if len(a.classes) == 2 && 2*anchor > w.classes[a.classes[0]][0]+w.classes[a.classes[1]][0] {
			return 1
		}
		return 0
	}
	for _, a := range some {
		members := w.classes[a.classes[nearer(a)]]
		share := math.Exp(a.logWeight-top.logWeight) / total / float64(len(members))
		for _, change := range members {
			b.probability[change] += share
		}
	}
	b.none = 1 / (1 + total*math.Exp(top.logWeight-w.accounts[len(some)].logWeight))
	b.step = top.story.mean[firstStepAt+len(w.found)+nearer(top)]
	return b
}

// repeats returns how far each run lies from the last one of its revision, the nearest first.
func repeats(observations []observation) (distances []float64) {
	last := map[int]float64{}
	for _, o := range observations {
		if o.afterPause {
			clear(last)
		}
		if value, ok := last[o.revision]; ok {
			distances = append(distances, math.Abs(o.value-value))
		}
		last[o.revision] = o.value
	}
	slices.Sort(distances)
	return distances
}

// noiseOf estimates one run's noise from repeats, without their wildest fifth.
func noiseOf(observations []observation) float64 {
	// This is the mean of what is left, if the noise is normal and 1.
	const usual = 0.79
	distances := repeats(observations)
	distances = distances[:len(distances)-len(distances)/5]
	noise := 0.0
	for _, distance := range distances {
		noise += distance / float64(len(distances)) / usual
	}
	return max(noise, leastNoise)
}

// machinesFor returns guesses around the noise that repeats show, the likeliest first.
func machinesFor(observations []observation) []machine {
	n := noiseOf(observations)
	return []machine{{n, 0.1 * n}, {0.65 * n, 0.07 * n}, {1.5 * n, 0.15 * n}, {2.4 * n, 0.25 * n}, {0.7 * n, 0.4 * n}}
}

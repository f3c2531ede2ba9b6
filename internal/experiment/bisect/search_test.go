package bisect

import (
	"context"
	"errors"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/desk"
	"github.com/telemd/telemd/internal/experiment/paired"
)

var quiet = desk.Machine{Noise: 0.01}

// trial is a search whose revisions are named by their index.
type trial struct {
	revisions []Revision
	// costs are what each change adds, and broken revisions do not build.
	costs   map[int]float64
	broken  []int
	machine desk.Machine
	seed    uint64
	maxRuns int
	// alter may change the run with this number, counted from 0, or fail it.
	alter func(number, revision int, played *paired.Played) error

	played []int
}

func line(commits int) []Revision {
	names := make([]string, commits+1)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return Line(names)
}

func (tr *trial) try() (State, error) {
	g := newGraph(tr.revisions)
	player := tr.machine.Start(tr.seed).Player(func(build string) (float64, error) {
		revision, _ := strconv.Atoi(build)
		if slices.Contains(tr.broken, revision) {
			return 0, &Unplayable{Reason: "broken", Err: errors.New("it does not build"), Unbuilt: true}
		}
		cost := 1.0
		for change := range tr.revisions {
			if g.has(revision, change) {
				cost *= 1 + tr.costs[change]
			}
		}
		tr.played = append(tr.played, revision)
		return cost, nil
	})
	series := &paired.Series{MaxRuns: DefaultMaxRuns, Player: func(ctx context.Context, build, stage string) (paired.Played, error) {
		played, err := player(ctx, build, stage)
		if err == nil && tr.alter != nil {
			err = tr.alter(len(tr.played)-1, tr.played[len(tr.played)-1], &played)
		}
		return played, err
	}}
	if tr.maxRuns > 0 {
		series.MaxRuns = tr.maxRuns
	}
	return Search(context.Background(), series, Options{Revisions: tr.revisions, Tolerance: math.Log(1.05)})
}

// finds checks each step's suspects, oldest first.
func (tr *trial) finds(t testing.TB, want ...[]int) State {
	t.Helper()
	state, err := tr.try()
	if err != nil {
		t.Fatal(err)
	}
	var got [][]int
	for _, find := range state.Finds {
		got = append(got, find.Suspects)
	}
	if slices.SortFunc(got, slices.Compare); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("found %v, want %v; ending %d after %v", got, want, state.Ending, tr.played)
	}
	return state
}

func TestEveryPlaceIsFound(t *testing.T) {
	for _, commits := range []int{1, 2, 9} {
		for culprit := 1; culprit <= commits; culprit++ {
			tr := trial{revisions: line(commits), costs: map[int]float64{culprit: 0.1}, machine: quiet, seed: uint64(culprit)}
			state := tr.finds(t, []int{culprit})
			test := state.Finds[0].Test
			if test.A != strconv.Itoa(culprit-1) || len(test.Pairs) < paired.FewestPairs || state.Probability[culprit] < sure {
				t.Errorf("%d of %d was confirmed against %s in %d pairs, at %.2f", culprit, commits, test.A, len(test.Pairs), state.Probability[culprit])
			}
		}
	}
}

func TestNoOneBadRunMisleadsIt(t *testing.T) {
	for bad := range 24 {
		// The first factor makes a good revision look just like a bad one.
		for _, factor := range []float64{1.1, 3} {
			tr := trial{revisions: line(32), costs: map[int]float64{21: 0.1}, machine: quiet, alter: func(number, _ int, played *paired.Played) error {
				if number == bad {
					played.Value *= factor
				}
				return nil
			}}
			tr.finds(t, []int{21})
		}
	}
}

func TestTheMachineMayChangeSpeedMidway(t *testing.T) {
	for from := 10; from < 20; from += 2 {
		for _, resumed := range []bool{false, true} {
			tr := trial{revisions: line(32), costs: map[int]float64{27: 0.1}, machine: quiet, alter: func(number, _ int, played *paired.Played) error {
				if number >= from {
					if played.Value *= 1.4; resumed {
						played.Session = 2
					}
				}
				return nil
			}}
			tr.finds(t, []int{27})
		}
	}
}

func TestOtherSystemsGaugeABusyMachine(t *testing.T) {
	tr := trial{revisions: line(32), costs: map[int]float64{5: 0.1}, machine: desk.Machine{Noise: 0.4, SystemNoise: 0.01}}
	if state := tr.finds(t, []int{5}); state.Finds[0].Test.Gauge.Name == "" || len(tr.played) > 40 {
		t.Errorf("it took %d runs, by the gauge %q", len(tr.played), state.Finds[0].Test.Gauge.Name)
	}
}

func TestEndsThatAreAlikeOrBetterNameNobody(t *testing.T) {
	for _, cost := range []float64{0, 0.01, -0.2} {
		tr := trial{revisions: line(32), costs: map[int]float64{5: cost}, machine: desk.Machine{Noise: 0.003}}
		if state := tr.finds(t); state.Ending != EndsAlike || slices.Max(state.Probability) != 0 || len(tr.played) > 15 {
			t.Errorf("with a change of %v: ending %d after %v", cost, state.Ending, tr.played)
		}
	}
}

func TestSeveralCulprits(t *testing.T) {
	for _, culprits := range [][]int{{7, 25}, {12, 13}, {1, 32}, {4, 15, 28}} {
		tr := trial{revisions: line(32), costs: map[int]float64{}, machine: quiet}
		var want [][]int
		for _, culprit := range culprits {
			tr.costs[culprit], want = 0.1, append(want, []int{culprit})
		}
		tr.finds(t, want...)
	}
}

func TestAnImprovementInTheRangeIsNoCulprit(t *testing.T) {
	for _, fix := range []int{6, 26} {
		(&trial{revisions: line(32), costs: map[int]float64{fix: -0.08, 15: 0.25}, machine: quiet}).finds(t, []int{15})
	}
}

func TestACostThatBuildsUpNamesNobody(t *testing.T) {
	tr := trial{revisions: line(32), costs: map[int]float64{}, machine: desk.Machine{Noise: 0.003}}
	for change := 1; change <= 32; change++ {
		tr.costs[change] = 0.005
	}
	if state := tr.finds(t); state.Ending != Unconfirmed {
		t.Errorf("ending %d after %v", state.Ending, tr.played)
	}
}

func TestNoiseMakesNoCulpritOfACostThatBuildsUp(t *testing.T) {
	for seed := range uint64(*histories / 8) {
		tr := trial{revisions: line(24), costs: map[int]float64{}, machine: desk.Usual(), seed: *firstSeed + seed}
		for change := 1; change <= 24; change++ {
			tr.costs[change] = 0.004 * float64(1+seed%2)
		}
		if state := tr.finds(t); !state.Creeping || slices.Max(state.Probability) > 0.5 || len(tr.played) > DefaultMaxRuns*3/4 {
			t.Errorf("seed %d: ending %d after %d runs, with %.2f", tr.seed, state.Ending, len(tr.played), state.Probability)
		}
	}
}

func TestACommitThatWasRevertedIsNoCulprit(t *testing.T) {
	for _, cost := range []float64{0.1, 0.3} {
		for _, culprit := range []int{2, 15, 28} {
			tr := trial{revisions: line(32), costs: map[int]float64{6: cost, 22: 1/(1+cost) - 1, culprit: 0.1}, machine: quiet}
			tr.revisions[22].Reverts = []int{6}
			if state := tr.finds(t, []int{culprit}); culprit == 28 && (len(state.Reverted) != 1 || state.Probability[6] > 0) {
				t.Errorf("reverted: %+v", state.Reverted)
			}
		}
	}
	// Reverting a merge undoes all of its branch.
	g := newGraph(append(merged(), Revision{Parents: []int{10}, Reverts: []int{9}}))
	for change, want := range map[int]bool{4: false, 6: true, 9: true, 10: false} {
		if _, got := g.revertOf(change); got != want {
			t.Errorf("%d is reverted: %t", change, got)
		}
	}
}

func TestBrokenRevisions(t *testing.T) {
	stretch := []int{12, 13, 14, 15, 16, 17, 18, 19, 20}
	state := (&trial{revisions: line(32), costs: map[int]float64{5: 0.1}, broken: stretch, machine: quiet}).finds(t, []int{5})
	if tried := len(slices.DeleteFunc(slices.Clone(state.Skipped), func(reason string) bool { return reason == "" })); tried < 1 || tried > 5 {
		t.Errorf("it tried to build %d of a stretch of 9", tried)
	}
	for _, culprit := range []int{15, 17} {
		(&trial{revisions: line(32), costs: map[int]float64{culprit: 0.1}, broken: []int{15, 16}, machine: quiet}).finds(t, []int{15, 16, 17})
	}
	(&trial{revisions: line(4), costs: map[int]float64{2: 0.1}, broken: []int{1, 2, 3}, machine: quiet}).finds(t, []int{1, 2, 3, 4})
	for end, name := range map[int]string{0: "good", 32: "bad"} {
		if _, err := (&trial{revisions: line(32), broken: []int{end}, machine: quiet}).try(); err == nil || !strings.Contains(err.Error(), name+" end") {
			t.Errorf("with the %s end broken: %v", name, err)
		}
	}
}

func TestAChanceCrashIsPlayedAgain(t *testing.T) {
	tr := trial{revisions: line(32), costs: map[int]float64{9: 0.1}, machine: quiet, alter: func(number, _ int, _ *paired.Played) error {
		if number%3 == 0 {
			return &Unplayable{Reason: "crashed", Err: errors.New("crashed"), Chance: true}
		}
		return nil
	}}
	if state := tr.finds(t, []int{9}); slices.Contains(state.Skipped, "crashed") {
		t.Errorf("skipped %q", state.Skipped)
	}
}

// merged has the main line 0, 2, 3, 4, 9, 10. The branch 5 to 8 forks at 1, before the good end, and 9 merges it.
func merged() (revisions []Revision) {
	for i, parents := range [][]int{nil, nil, {0}, {2}, {3}, {1}, {5}, {6}, {7}, {4, 8}, {9}} {
		revisions = append(revisions, Revision{Name: strconv.Itoa(i), Parents: parents, Outside: i < 2})
	}
	return revisions
}

func TestMerges(t *testing.T) {
	for culprit := 2; culprit <= 10; culprit++ {
		// The branch may lack an improvement that the good end has.
		for _, since := range []float64{0, -0.1} {
			tr := trial{revisions: merged(), costs: map[int]float64{0: since, culprit: 0.1}, machine: quiet, seed: uint64(culprit)}
			tr.finds(t, []int{culprit})
			if onBranch := slices.ContainsFunc(tr.played, func(r int) bool { return r >= 5 && r <= 8 }); onBranch && culprit == 3 {
				t.Errorf("it played a branch that was not under suspicion: %v", tr.played)
			}
		}
	}
	(&trial{revisions: merged(), costs: map[int]float64{6: 0.1}, broken: []int{1, 5, 6, 7, 8}, machine: quiet}).finds(t, []int{5, 6, 7, 8, 9})
}

// braided is a main line that merges three branches, of which some fork from before the good end.
func braided(random *rand.Rand) (revisions []Revision) {
	const outside = 3
	add := func(parents ...int) int {
		revisions = append(revisions, Revision{Name: strconv.Itoa(len(revisions)), Parents: parents, Outside: len(revisions) < outside})
		return len(revisions) - 1
	}
	forks, head := []int{add(), add(), add()}, 0
	for range 3 {
		for range 1 + random.IntN(5) {
			head = add(head)
			forks = append(forks, head)
		}
		branch := forks[random.IntN(len(forks))]
		for range 1 + random.IntN(6) {
			branch = add(branch)
		}
		head = add(head, branch)
	}
	return revisions
}

var (
	histories = flag.Int("histories", 16, "random histories for each case of TestCulpritsAmongBranches")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first of them")
)

func TestCulpritsAmongBranches(t *testing.T) {
	for culprits := 1; culprits <= 2; culprits++ {
		right, wrong, runs, longest := 0, 0, 0, 0
		for seed := range uint64(*histories) {
			seed += *firstSeed
			random := rand.New(rand.NewPCG(seed, 7))
			tr := trial{revisions: braided(random), costs: map[int]float64{}, machine: desk.Usual(), seed: seed}
			for _, at := range random.Perm(len(tr.revisions) - 3)[:culprits] {
				tr.costs[3+at] = 0.15
			}
			state, _ := tr.try()
			if slices.ContainsFunc(state.Finds, func(f Find) bool { return len(f.Suspects) > 1 || tr.costs[f.Suspects[0]] == 0 }) {
				wrong++
			} else if len(state.Finds) == culprits {
				right++
			}
			runs, longest = runs+len(tr.played), max(longest, len(tr.played))
		}
		t.Logf("%d culprits: %d right, %d wrong, %d runs on average, %d at most", culprits, right, wrong, runs / *histories, longest)
		if wrong > *histories/25 || 10*right < 9*(*histories) || longest >= DefaultMaxRuns {
			t.Fail()
		}
	}
}

func TestCountsFromZeroAndFiguresThatShouldBeHigh(t *testing.T) {
	for name, read := range map[string]func(slow bool, played *paired.Played){
		"misses": func(slow bool, p *paired.Played) { p.Value = map[bool]float64{true: 3}[slow] },
		"fps":    func(_ bool, p *paired.Played) { p.Value, p.HigherIsBetter = 1000/p.Value, true },
	} {
		t.Run(name, func(t *testing.T) {
			tr := trial{revisions: line(32), costs: map[int]float64{11: 0.1}, machine: quiet, alter: func(_, revision int, played *paired.Played) error {
				read(revision >= 11, played)
				return nil
			}}
			tr.finds(t, []int{11})
		})
	}
}

func TestItKeepsToItsRunsAndRepeatsItself(t *testing.T) {
	whole := trial{revisions: line(64), costs: map[int]float64{40: 0.1}, machine: desk.Usual()}
	whole.finds(t, []int{40})
	for _, most := range []int{1, 2, 9, 16, 21} {
		tr := trial{revisions: whole.revisions, costs: whole.costs, machine: whole.machine, maxRuns: most}
		// Resuming depends on a longer search beginning as the shorter did.
		if state := tr.finds(t); state.Ending != OutOfRuns || len(tr.played) > most || !slices.Equal(tr.played, whole.played[:len(tr.played)]) {
			t.Errorf("with %d runs: ending %d after %v", most, state.Ending, tr.played)
		}
	}
}

func TestALongRange(t *testing.T) {
	tr := trial{revisions: line(2000), costs: map[int]float64{1234: 0.1}, machine: quiet}
	if tr.finds(t, []int{1234}); len(tr.played) > 45 {
		t.Errorf("it took %d runs", len(tr.played))
	}
}

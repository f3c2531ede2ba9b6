package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	day     = 24 * time.Hour
	year    = 365 * day
	capture = "mangohud:frametime"
)

var (
	today = time.Date(2026, 6, 1, 3, 0, 0, 0, time.UTC)
	y2000 = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
)

// nights is six builds, named 0 to 5, each played on a pc and a deck and sent at once.
func nights(source string, apart time.Duration) (runs []RunDates) {
	for build := range 6 {
		for i, device := range []string{"pc", "deck"} {
			started := today.Add(time.Duration(build)*apart + time.Duration(i)*time.Minute)
			runs = append(runs, RunDates{
				BuildKey: BuildKey{"keep", "main", fmt.Sprint(build)}, ID: fmt.Sprint(device, build), Source: source, Device: device,
				Started: started, Arrived: started.Add(2 * time.Second),
			})
		}
	}
	return runs
}

// uploaded has the runs arrive a second apart, some time after today.
func uploaded(runs []RunDates, later time.Duration) []RunDates {
	for i := range runs {
		runs[i].Arrived = today.Add(later + time.Duration(i)*time.Second)
	}
	return runs
}

// edit changes the runs whose id contains some text.
func edit(runs []RunDates, id string, change func(*RunDates)) []RunDates {
	for i := range runs {
		if strings.Contains(runs[i].ID, id) {
			change(&runs[i])
		}
	}
	return runs
}

func offBy(by time.Duration) func(*RunDates) {
	return func(r *RunDates) { r.Started = r.Started.Add(by) }
}

func reset(r *RunDates) { r.Started = y2000 }

func wantOrder(t *testing.T, name string, runs []RunDates, want, wantWrong string) {
	t.Helper()
	order := OrderBuilds(slices.Clone(runs))
	var got string
	for _, key := range slices.SortedFunc(maps.Keys(order.Times), func(a, b BuildKey) int {
		// Ties go against the wanted order.
		return CompareBuilds(BuildRef{Build: b.Build, Time: order.Times[a]}, BuildRef{Build: a.Build, Time: order.Times[b]})
	}) {
		got += key.Build
	}
	var wrong []string
	for _, w := range order.WrongDates {
		wrong = append(wrong, w.Run.ID)
		if !w.Run.MayBeWrong() {
			t.Errorf("%s: %s is wrong, though MayBeWrong is false", name, w.Run.ID)
		}
	}
	if got != want || wantWrong != "*" && strings.Join(wrong, " ") != wantWrong {
		t.Errorf("%s: the order is %s with %q wrong, want %s with %q", name, got, wrong, want, wantWrong)
	}
}

func TestAnImpossibleDateMovesNoBuild(t *testing.T) {
	for _, source := range []string{SourceSDK, capture} {
		for how, history := range map[string]func() []RunDates{
			"live":     func() []RunDates { return nights(source, day) },
			"uploaded": func() []RunDates { return uploaded(nights(source, day), 30*day) },
		} {
			for build := range 6 {
				name, n := fmt.Sprint(source, " ", how, " ", build), fmt.Sprint(build)
				both := "pc" + n + " deck" + n
				wantOrder(t, name+", one run in 2000", edit(history(), "deck"+n, reset), "012345", "deck"+n)
				wantOrder(t, name+", all in 2000", edit(history(), n, reset), "012345", both)
				wantOrder(t, name+", a year ahead", edit(history(), n, offBy(year)), "012345", both)
				for _, built := range []time.Time{y2000, today.Add(year), time.Unix(0, 0)} {
					runs := edit(history(), "", func(r *RunDates) { r.BuildTime = r.Started.Add(-time.Hour) })
					wantOrder(t, name+", a wrong build time", edit(runs, n, func(r *RunDates) { r.BuildTime = built }), "012345", both)
				}
			}
			wantOrder(t, how+", no working clock", edit(history(), "", reset), "012345", "*")
		}
	}
}

func TestASlowClockMovesNoBuild(t *testing.T) {
	for _, by := range []time.Duration{-3 * day, -year} {
		wantOrder(t, "one run", edit(nights(SourceSDK, day), "deck5", offBy(by)), "012345", "deck5")
		wantOrder(t, "a whole build", edit(nights(SourceSDK, day), "4", offBy(by)), "012345", "pc4 deck4")
		wantOrder(t, "from one build on", edit(edit(nights(SourceSDK, day), "4", offBy(by)), "5", offBy(by)), "012345", "pc4 deck4 pc5 deck5")
		wantOrder(t, "one device's capture", edit(nights(capture, day), "deck5", offBy(by)), "012345", "deck5")
		wantOrder(t, "one device throughout", edit(nights(SourceSDK, day), "deck", offBy(by)), "012345", "deck0 deck1 deck2 deck3 deck4 deck5")
		for _, source := range []string{SourceSDK, capture} {
			missesOne := slices.Delete(edit(nights(source, day), "deck", offBy(by)), 5, 6)
			wantOrder(t, "a device that misses a build", missesOne, "012345", "*")
		}
	}
	wantOrder(t, "a time zone behind", edit(nights(SourceSDK, time.Hour), "deck4", offBy(-5*time.Hour)), "012345", "deck4")
	wantOrder(t, "a time zone ahead", edit(nights(SourceSDK, time.Hour), "2", offBy(5*time.Hour)), "012345", "pc2 deck2")
	wantOrder(t, "minutes ahead", edit(nights(SourceSDK, 3*time.Minute), "2", offBy(10*time.Minute)), "012345", "")
}

func TestAStrayDateInAnUploadMovesNoBuild(t *testing.T) {
	for build := range 6 {
		for _, by := range []time.Duration{-year, year} {
			runs := edit(uploaded(nights(SourceSDK, day), 2*year), fmt.Sprint(build), offBy(by))
			wantOrder(t, fmt.Sprint(build, " by ", by), runs, "012345", "*")
		}
	}
}

func TestBuildTimesThatRunAheadKeepTheirOrder(t *testing.T) {
	for _, source := range []string{SourceSDK, capture} {
		runs := uploaded(nights(source, day), time.Hour)
		wantOrder(t, source, edit(runs, "", func(r *RunDates) { r.BuildTime, r.Started = r.Started, r.Arrived }), "012345", "*")
	}
}

func TestOldRunsKeepTheirTrueOrderHoweverTheyArrive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for source, gaps := range map[string][]time.Duration{SourceSDK: {time.Hour, day, 7 * day}, capture: {5 * time.Minute, day, 200 * day}} {
		for _, apart := range gaps {
			for range 50 {
				runs := nights(source, apart)
				// Build 1 was played again after all the others.
				runs = append(runs, edit(nights(source, apart), "", offBy(5*apart))[2])
				random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
				wantOrder(t, fmt.Sprint(source, " ", apart), uploaded(runs, 4*year), "012345", "")
				// The newest build is then played live, before or after the upload.
				live := RunDates{BuildKey: BuildKey{"keep", "main", "6"}, Source: SourceSDK, Device: "pc"}
				live.Started = today.Add(4*year + time.Duration(random.IntN(120)-60)*time.Minute)
				live.Arrived = live.Started
				wantOrder(t, fmt.Sprint(source, " ", apart, " and a live one"), append(runs, live), "0123456", "")
			}
		}
	}
}

func TestRightDatesAreKeptExactly(t *testing.T) {
	runs := nights(SourceSDK, day)
	again := runs[2]
	again.Started, again.Arrived = today.Add(9*day), today.Add(9*day)
	// An older build is first played late, as in a bisection.
	late := RunDates{BuildKey: BuildKey{"keep", "main", "x"}, Source: SourceSDK, BuildTime: today.Add(36 * time.Hour), Started: again.Started, Arrived: again.Arrived}
	runs = append(runs, again, late)
	wantOrder(t, "played again", runs, "01x2345", "")
	if got := OrderBuilds(runs).Times[again.BuildKey]; !got.Equal(today.Add(day)) {
		t.Errorf("build 1 stands at %v, want its first start", got)
	}
}

func BenchmarkOrderBuilds(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		runs := make([]RunDates, count)
		for i := range runs {
			started := today.Add(time.Duration(i) * time.Minute)
			runs[i] = RunDates{BuildKey: BuildKey{Build: fmt.Sprint(i / 30)}, Source: SourceSDK, Started: started, Arrived: started}
		}
		b.Run(fmt.Sprintf("runs=%d", count), func(b *testing.B) {
			for b.Loop() {
				OrderBuilds(runs)
			}
		})
	}
}

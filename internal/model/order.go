package model

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// CompareBuilds orders builds by time, and then by name, putting cl-9 before cl-10.
func CompareBuilds(a, b BuildRef) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(len(a.Build), len(b.Build)), strings.Compare(a.Build, b.Build))
}

// BuildDates gathers what a build's runs say of its age.
type BuildDates struct{ built, played time.Time }

// Add takes in a run's build time and start. Either may be zero.
func (d *BuildDates) Add(built, started time.Time) {
	d.built, d.played = earlier(d.built, built), earlier(d.played, started)
}

// Time is the earliest build time or, without one, the earliest start.
func (d *BuildDates) Time() time.Time {
	if d.built.IsZero() {
		return d.played.UTC()
	}
	return d.built.UTC()
}

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// BuildKey names a build. Branches may each have a build of one name.
type BuildKey struct{ Game, Branch, Build string }

// BuildOrder places builds in time.
type BuildOrder struct {
	Times map[BuildKey]time.Time
	// WrongDates lists the runs whose dates had to be set aside.
	WrongDates []WrongDate
}

// OrderBuilds places the builds of some runs, which it sorts. A build stands at
// its build time, or else where it was first played. If none of its dates can
// be believed, it follows the builds that arrived before it.
func OrderBuilds(runs []RunDates) BuildOrder {
	slices.SortFunc(runs, func(a, b RunDates) int {
		return cmp.Or(a.Arrived.Compare(b.Arrived), a.Started.Compare(b.Started), strings.Compare(a.ID, b.ID))
	})
	branches := map[BuildKey][]RunDates{}
	for _, run := range runs {
		branch := BuildKey{Game: run.Game, Branch: run.Branch}
		branches[branch] = append(branches[branch], run)
	}
	order := BuildOrder{Times: map[BuildKey]time.Time{}}
	for _, runs := range branches {
		order.place(gatherBuilds(runs))
	}
	return order
}

// arrivedBuild is a build with its runs' dates, sorted by how far they can be believed.
type arrivedBuild struct {
	key     BuildKey
	arrived time.Time
	// trusted holds the dates that stand wherever they put the build.
	trusted BuildDates
	// unsure are the runs whose starts count only if they agree with the order of arrival.
	unsure []RunDates
	wrong  []WrongDate
	// recent means that a run arrived on the day that it was played, and
	// backfilled that one came in an upload of old SDK runs.
	recent, backfilled bool
}

// gatherBuilds groups a branch's runs into builds. Both are in order of arrival.
func gatherBuilds(runs []RunDates) []*arrivedBuild {
	var builds []*arrivedBuild
	byKey := map[BuildKey]*arrivedBuild{}
	recentRuns := map[BuildKey][]RunDates{}
	for _, run := range runs {
		if run.isRecent() {
			recentRuns[run.BuildKey] = append(recentRuns[run.BuildKey], run)
		}
	}
	for i, run := range runs {
		b := byKey[run.BuildKey]
		if b == nil {
			b = &arrivedBuild{key: run.BuildKey, arrived: run.Arrived, recent: len(recentRuns[run.BuildKey]) > 0}
			builds, byKey[b.key] = append(builds, b), b
		}
		b.wrong = append(b.wrong, run.ImpossibleDates()...)
		if run.hasPossibleBuildTime() {
			b.trusted.Add(run.BuildTime, time.Time{})
			continue
		}
		sdk, lags := run.Source == SourceSDK, run.lagsOtherDevice(recentRuns[b.key])
		backfill := sdk && isBackfill(runs, i)
		switch {
		case !run.hasPossibleStart():
		case lags && sdk && !backfill:
			b.wrong = append(b.wrong, WrongDate{run, fieldStarted, run.Started})
		case lags, run.isRecent() && !run.BuildTime.IsZero():
			b.unsure = append(b.unsure, run)
		case !sdk, backfill:
			b.trusted.Add(time.Time{}, run.Started)
			b.backfilled = b.backfilled || backfill
		default:
			b.unsure = append(b.unsure, run)
		}
	}
	return builds
}

// place adds one branch's builds, given in order of arrival.
func (o *BuildOrder) place(builds []*arrivedBuild) {
	// newest is the latest build so far, and floor the latest date that something bears out.
	var newest *arrivedBuild
	var floor time.Time
	for i, b := range builds {
		next := nextTrusted(builds[i:])
		at, wrong := b.date(floor, next)
		switch {
		case !at.IsZero():
		case newest != nil:
			// Counting from that build, rather than taking the arrival itself, also fits an upload of old runs.
			at = o.Times[newest.key].Add(max(b.arrived.Sub(newest.arrived), time.Millisecond))
		case next != nil:
			at = next.trusted.Time().Add(-max(next.arrived.Sub(b.arrived), time.Millisecond))
		default:
			at = b.arrived.UTC()
		}
		o.Times[b.key], o.WrongDates = at, append(o.WrongDates, wrong...)
		if newest == nil || at.After(o.Times[newest.key]) {
			newest = b
		}
		if (b.recent || !b.trusted.Time().IsZero()) && at.After(floor) {
			floor = at
		}
	}
}

// nextTrusted returns the first build with a trusted date that arrived soon after builds[0], or nil.
func nextTrusted(builds []*arrivedBuild) *arrivedBuild {
	for _, b := range builds[1:] {
		if b.arrived.Sub(builds[0].arrived) > uploadPause {
			break
		}
		if !b.trusted.Time().IsZero() {
			return b
		}
	}
	return nil
}

// date returns the build's own date, or zero if none can be believed, and the dates that it set aside.
func (b *arrivedBuild) date(floor time.Time, next *arrivedBuild) (time.Time, []WrongDate) {
	dates, wrong := b.trusted, b.wrong
	if !dates.built.IsZero() {
		// No start counts, so no wrong one matters.
		return dates.Time(), slices.DeleteFunc(wrong, func(w WrongDate) bool { return w.Field == fieldStarted })
	}
	for _, run := range b.unsure {
		afterNext := !run.isRecent() && next != nil && next.backfilled && next.trusted.Time().After(floor) && run.Started.After(next.trusted.Time())
		switch {
		case !run.Started.Before(floor) && !afterNext:
			dates.Add(time.Time{}, run.Started)
		case run.lag() > clockSlack:
			wrong = append(wrong, WrongDate{run, fieldStarted, run.Started})
		}
	}
	return dates.Time(), wrong
}

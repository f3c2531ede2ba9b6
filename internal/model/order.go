package model

import (
	"cmp"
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

// RunDates is what a run tells of its build's place.
type RunDates struct {
	BuildKey
	BuildTime, Started time.Time
}

// BuildOrder places builds in time.
type BuildOrder struct {
	Times map[BuildKey]time.Time
}

// OrderBuilds places the builds of some runs.
func OrderBuilds(runs []RunDates) BuildOrder {
	dates := map[BuildKey]BuildDates{}
	order := BuildOrder{Times: map[BuildKey]time.Time{}}
	for _, run := range runs {
		d := dates[run.BuildKey]
		d.Add(run.BuildTime, run.Started)
		dates[run.BuildKey], order.Times[run.BuildKey] = d, d.Time()
	}
	return order
}

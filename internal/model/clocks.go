package model

import (
	"fmt"
	"slices"
	"time"
)

// SourceSDK is the source of a run that a game sent as it played.
const SourceSDK = "sdk"

const (
	// clockSlack is how far a working clock may be from the daemon's.
	clockSlack = 15 * time.Minute
	// zoneSlack is the same for a time that was written down, perhaps in another time zone.
	zoneSlack = 24 * time.Hour
	// firstYear is after those that clocks reset to, and before any format that telemd reads.
	firstYear = 2011
	// Old runs count as one upload if they arrive within uploadPause of each
	// other, and were played within uploadSpan.
	uploadPause = time.Hour
	uploadSpan  = 90 * 24 * time.Hour
)

const fieldStarted, fieldBuildTime = "started", "build_time"

// RunDates is what a run tells of its build's place. Of its times, only Arrived is by the daemon's clock.
type RunDates struct {
	BuildKey
	ID, Source, Device, Machine string
	BuildTime, Started, Arrived time.Time
}

// Dates returns the run's.
func (r Run) Dates() RunDates {
	return RunDates{BuildKey{r.Game, r.Branch, r.Build}, r.ID, r.Source, r.Device, r.Machine, r.BuildTime, r.Started, r.Arrived}
}

// WrongDate is a date of a run that is not believed.
type WrongDate struct {
	Run RunDates
	// Field is started or build_time.
	Field string
	Date  time.Time
}

// WrongDatePrefix begins every Warning.
const WrongDatePrefix = "Wrong clock? "

// Warning says what is wrong, and the way out.
func (w WrongDate) Warning() string {
	const layout = "2006-01-02 15:04 UTC"
	return fmt.Sprintf(WrongDatePrefix+"Run %s gives %s as %s and arrived at %s, so that date does not order builds. "+
		"Set the clock of the machine that wrote it; to place the build, `telemd run relabel %[1]s --build-time TIME`.",
		w.Run.ID, w.Field, w.Date.UTC().Format(layout), w.Run.Arrived.UTC().Format(layout))
}

// ImpossibleDates lists those that are wrong whatever other runs say.
func (r RunDates) ImpossibleDates() (wrong []WrongDate) {
	if !r.hasPossibleStart() {
		wrong = append(wrong, WrongDate{r, fieldStarted, r.Started})
	}
	if !r.BuildTime.IsZero() && !r.hasPossibleBuildTime() {
		wrong = append(wrong, WrongDate{r, fieldBuildTime, r.BuildTime})
	}
	return wrong
}

// MayBeWrong is false for the usual run, which no BuildOrder can list in WrongDates.
func (r RunDates) MayBeWrong() bool {
	return r.Build != "" && !r.hasPossibleBuildTime() && (r.lag().Abs() > clockSlack || !r.BuildTime.IsZero())
}

func (r RunDates) hasPossibleStart() bool {
	if r.Source == SourceSDK {
		return r.isPossible(r.Started, clockSlack)
	}
	return r.isPossible(r.Started, zoneSlack)
}

func (r RunDates) hasPossibleBuildTime() bool { return r.isPossible(r.BuildTime, zoneSlack) }

func (r RunDates) isPossible(date time.Time, slack time.Duration) bool {
	return date.Year() >= firstYear && date.Sub(r.Arrived) <= slack
}

// lag is how long after its start the run claims to have arrived.
func (r RunDates) lag() time.Duration { return r.Arrived.Sub(r.Started) }

func (r RunDates) isRecent() bool { return r.lag().Abs() <= zoneSlack }

func (r RunDates) sameDevice(other RunDates) bool {
	return r.Device == other.Device && r.Machine == other.Machine
}

// lagsOtherDevice reports whether the run claims to be old, though it came with another device's recent run of its build.
func (r RunDates) lagsOtherDevice(recent []RunDates) bool {
	return !r.isRecent() && slices.ContainsFunc(recent, func(other RunDates) bool {
		return !r.sameDevice(other) && r.Arrived.Sub(other.Arrived).Abs() <= zoneSlack
	})
}

// isBackfill reports whether runs[i] came in an upload of old runs, with one
// of another build. A slow clock makes every run late by the same time, while
// in an upload the dates lie much further apart than the arrivals.
func isBackfill(runs []RunDates, i int) bool {
	run := runs[i]
	if run.lag() <= clockSlack {
		return false
	}
	for _, step := range []int{-1, 1} {
		for j := i + step; j >= 0 && j < len(runs) && runs[j].Arrived.Sub(run.Arrived).Abs() <= uploadPause; j += step {
			other := runs[j]
			apart := (other.lag() - run.lag()).Abs()
			if other.Build != run.Build && other.sameDevice(run) && other.lag() > clockSlack && apart > clockSlack && apart <= uploadSpan {
				return true
			}
		}
	}
	return false
}

package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// Validate reports the first reason why a daemon would refuse the batch,
// other than its size in bytes, which Marshal checks.
func (b *Batch) Validate() error {
	if err := b.Run.Validate(); err != nil {
		return err
	}
	for _, check := range []func(*Batch) error{checkFrames, checkClock, checkStats, checkEvents} {
		if err := check(b); err != nil {
			return err
		}
	}
	return cmp.Or(checkName("zone", b.Zone), checkName("phase", b.Phase))
}

// Validate reports the first reason why a daemon would refuse the run's batches.
func (r Run) Validate() error {
	if err := cmp.Or(checkID("run.id", r.ID), checkID("run.game", r.Game)); err != nil {
		return err
	}
	if !(r.TargetFPS >= 0 && r.TargetFPS <= maxTargetFPS) {
		return fmt.Errorf("run.target_fps is %v; give frames a second, from 0 (unset) to %d", r.TargetFPS, maxTargetFPS)
	}
	return cmp.Or(
		checkName("run.build", r.Build), checkName("run.branch", r.Branch), checkName("run.commit", r.Commit),
		checkName("run.build_config", r.BuildConfig), checkName("run.kind", r.Kind), checkName("run.device", r.Device),
		checkName("run.machine", r.Machine), checkName("run.scenario", r.Scenario), checkName("run.config", r.Config),
		checkName("run.match", r.Match), checkName("run.role", r.Role), checkName("run.source", r.Source),
		checkName("run.hardware.cpu", r.Hardware.CPU), checkName("run.hardware.gpu", r.Hardware.GPU),
		checkName("run.hardware.driver", r.Hardware.Driver), checkName("run.hardware.os", r.Hardware.OS),
		checkDate("run.build_time", r.BuildTime), checkDate("run.started", r.Started),
		checkMap("run.labels", r.Labels), checkMap("run.settings", r.Settings),
	)
}

func checkFrames(b *Batch) error {
	switch n := len(b.FrameMS); {
	case n == 0 && !b.Last:
		return errors.New("frame_ms is missing or empty; only a batch with last set may hold no frames")
	case n > MaxBatchFrames:
		return fmt.Errorf("the batch holds %d frames, over the limit of %d; send batches more often", n, MaxBatchFrames)
	case b.FirstFrame > maxFrameNumber:
		return fmt.Errorf("first_frame is %d, over the limit of %d; count frames from the start of the run", b.FirstFrame, uint64(maxFrameNumber))
	}
	for i, ms := range b.FrameMS {
		if !(ms >= 0 && ms <= maxFrameMS) {
			return fmt.Errorf("frame_ms[%d] is %v; a frame time is finite, in milliseconds, from 0 to one day", i, ms)
		}
	}
	return nil
}

func checkClock(b *Batch) error {
	const advice = "give milliseconds since run.started, from 0 to ten years"
	if !(b.StartMS >= 0 && b.StartMS <= maxClockMS) {
		return fmt.Errorf("start_ms is %v; %s", b.StartMS, advice)
	}
	if len(b.TimeMS) != 0 && len(b.TimeMS) != len(b.FrameMS) {
		return fmt.Errorf("time_ms has %d values for %d frames; send one for each, or none", len(b.TimeMS), len(b.FrameMS))
	}
	for i, ms := range b.TimeMS {
		if !(ms >= 0 && ms <= maxClockMS) {
			return fmt.Errorf("time_ms[%d] is %v; %s", i, ms, advice)
		}
	}
	return nil
}

var seenNames = sync.Pool{New: func() any { return map[string]struct{}{} }}

func checkStats(b *Batch) error {
	if len(b.Stats) > MaxBatchStats {
		return fmt.Errorf("the batch holds %d stats, over the limit of %d; keep ids out of stat names", len(b.Stats), MaxBatchStats)
	}
	seen := seenNames.Get().(map[string]struct{})
	defer func() {
		clear(seen)
		seenNames.Put(seen)
	}()
	for i := range b.Stats {
		s := &b.Stats[i]
		if err := cmp.Or(checkName("name", s.Name), checkName("unit", s.Unit), checkName("parent", s.Parent)); err != nil {
			return fmt.Errorf("stats[%d]: %w", i, err)
		}
		key := strings.ToLower(s.Name)
		_, repeated := seen[key]
		seen[key] = struct{}{}
		switch {
		case s.Name == "":
			return fmt.Errorf("stats[%d] has no name", i)
		case key == FrameStat:
			return fmt.Errorf("stat %q has the name of the frame times; send those in frame_ms alone", s.Name)
		case repeated:
			return fmt.Errorf("stat %q appears twice, names matching whatever their case; add the two together or rename one", s.Name)
		case len(s.Values) != len(b.FrameMS):
			return fmt.Errorf("stat %q has %d values for %d frames; send one for each frame, with NaN or null where it is absent",
				s.Name, len(s.Values), len(b.FrameMS))
		case s.Better != "" && s.Better != BetterLower && s.Better != BetterHigher:
			return fmt.Errorf("stat %q: better is %.40q; use %q or %q, or leave it out", s.Name, s.Better, BetterLower, BetterHigher)
		}
	}
	return nil
}

func checkEvents(b *Batch) error {
	if len(b.Events) > MaxBatchEvents {
		return fmt.Errorf("the batch holds %d events, over the limit of %d; send batches more often", len(b.Events), MaxBatchEvents)
	}
	for i := range b.Events {
		e := &b.Events[i]
		if e.Kind == "" {
			return fmt.Errorf("events[%d] has no kind", i)
		}
		if e.Frame < b.FirstFrame || e.Frame >= b.EndFrame() {
			return fmt.Errorf("events[%d] is at frame %d, outside the batch's %d frames from %d; count an event's frame from the start of the run",
				i, e.Frame, len(b.FrameMS), b.FirstFrame)
		}
		if err := cmp.Or(checkName("kind", e.Kind), checkName("name", e.Name), checkMap("attrs", e.Attrs)); err != nil {
			return fmt.Errorf("events[%d]: %w", i, err)
		}
	}
	return nil
}

func checkID(field, id string) error {
	if id == "" {
		return fmt.Errorf("%s is missing", field)
	}
	foreign := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' && c != '-'
	}
	if len(id) > maxIDBytes || strings.ContainsFunc(id, foreign) {
		return fmt.Errorf("%s is %.80q; use 1 to %d letters, digits, _ or -", field, id, maxIDBytes)
	}
	return nil
}

func checkName(field, text string) error { return checkText(field, text, MaxNameBytes) }

func checkText(field, text string, limit int) error {
	if len(text) > limit {
		return fmt.Errorf("%s (%.40q...) is %d bytes long, over the limit of %d", field, text, len(text), limit)
	}
	if !utf8.ValidString(text) {
		return fmt.Errorf("%s (%.40q) is not UTF-8", field, text)
	}
	return nil
}

func checkMap(field string, entries map[string]string) error {
	if len(entries) > maxMapEntries {
		return fmt.Errorf("%s has %d entries, over the limit of %d", field, len(entries), maxMapEntries)
	}
	for key, value := range entries {
		if err := cmp.Or(checkName("a key", key), checkText("a value", value, MaxTextBytes)); err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	return nil
}

func checkDate(field string, t time.Time) error {
	if year := t.UTC().Year(); !t.IsZero() && (year < minYear || year > maxYear) {
		return fmt.Errorf("%s is in the year %d, outside %d to %d; check the sender's clock, or leave the field out", field, year, minYear, maxYear)
	}
	return nil
}

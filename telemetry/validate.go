package telemetry

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Validate reports the first reason why a daemon would refuse the batch,
// other than its size in bytes, which Marshal checks.
func (b *Batch) Validate() error {
	if err := b.Run.Validate(); err != nil {
		return err
	}
	for _, p := range payloads {
		if err := p.check(b); err != nil {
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

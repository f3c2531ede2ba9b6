package capture

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// UnknownGame is the game of a capture that names none.
const UnknownGame = "unknown"

// The labels that say where a run came from.
const (
	labelFile    = "capture.file"
	labelProcess = "capture.process"
	// labelDigest is a count of frames and their fingerprint.
	labelDigest = "capture.digest"
)

// maxSettingBytes keeps a file's own settings, which every batch carries, to a small part of it.
const maxSettingBytes = 32 << 10

var (
	userFolder = regexp.MustCompile(`(?i)([a-z]:[\\/]+users|(?:^|[^\w/])(?:/var)?/(?:home|users))([\\/]+)[^\\/"]+`)
	anyPath    = regexp.MustCompile(`(?i)\b[a-z]:[\\/]|\\\\|(^|[\s"=])(/(var/)?home|/users|/root|~)/|\w@\w+\.[a-z]`)
	personal   = regexp.MustCompile(`(?i)login|user(name|id)?($|[._])|account|device(id|tag|name)|machine|hostname|computer|` +
		`(player|steam|epic|session)_?(id|name)|token|secret|passw|auth|apikey|email|commandline`)
	foreignInID = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	deckParts   = regexp.MustCompile(`(?i)AMD Custom [AG]PU 0(405|932)|VAN ?GOGH`)
	otherCPUs   = regexp.MustCompile(`(?i)ryzen|intel`)
	// fileTime finds the local time that MangoHud, Unreal, OCAT and FrameView put in a file's name.
	fileTime = regexp.MustCompile(`(20\d\d)[-_]?(\d\d)[-_]?(\d\d)[_T](\d\d)-?(\d\d)-?(\d\d)`)
)

// cleanName makes a name fit the wire, without the user's name if it holds a path.
func cleanName(name string) string { return text.Clip(withoutUser(name), telemetry.MaxNameBytes) }

func withoutUser(s string) string {
	if lower := strings.ToLower(s); strings.Contains(lower, "users") || strings.Contains(lower, "home") {
		return userFolder.ReplaceAllString(s, "${1}${2}~")
	}
	return s
}

// describe completes what a format found out about a run, and drops what is personal.
func describe(l *layout, path string) telemetry.Run {
	run := l.run
	run.Source = l.format + ":" + l.column
	run.Game = cmp.Or(text.Clip(strings.Trim(foreignInID.ReplaceAllString(programName(run.Game), "-"), "-"), 64), UnknownGame)
	for _, field := range model.TextFields(&run) {
		*field.Value = cleanName(*field.Value)
	}
	hardware := run.Hardware
	// SteamOS brings the Deck's kernel to other handhelds too.
	if deckParts.MatchString(hardware.CPU+" "+hardware.GPU) ||
		strings.Contains(run.Settings["kernel"], "neptune") && !otherCPUs.MatchString(hardware.CPU) {
		run.Device = "deck"
	}
	if found := fileTime.FindStringSubmatch(filepath.Base(path)); found != nil && run.Started.IsZero() {
		started, _ := time.ParseInLocation("20060102150405", strings.Join(found[1:], ""), time.Local)
		run.Started = started.UTC()
	}
	if year := run.Started.Year(); year < 1971 || year > 2199 {
		run.Started = time.Time{}
	}
	run.Settings, run.Labels = shareable(run.Settings), shareable(run.Labels)
	run.Labels[labelFile] = cleanName(filepath.Base(path))
	return run
}

// shareable leaves out the entries that are empty, name a person or hold a path.
func shareable(entries map[string]string) map[string]string {
	kept, room := map[string]string{}, maxSettingBytes
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		value := entries[key]
		if key == "" || value == "" || personal.MatchString(key) || anyPath.MatchString(key+" "+value) {
			continue
		}
		key, value = cleanName(key), cleanName(value)
		room -= len(key) + len(value) + 16
		if room >= 0 {
			kept[key] = value
		}
	}
	return kept
}

func programName(application string) string {
	application = application[strings.LastIndexAny(application, `/\`)+1:]
	if extension := filepath.Ext(application); strings.EqualFold(extension, ".exe") {
		return strings.TrimSuffix(application, extension)
	}
	return application
}

// overlay is model.Overlay for a run that is still being described: its id and game may yet
// change, only the file says whether it is sampled, and an empty entry replaces nothing.
func overlay(base, over telemetry.Run) telemetry.Run {
	over.Sampled = false
	run := model.Overlay(base, over)
	run.ID, run.Game = cmp.Or(over.ID, base.ID), cmp.Or(over.Game, base.Game)
	run.Labels, run.Settings = refilled(run.Labels, base.Labels), refilled(run.Settings, base.Settings)
	return run
}

// refilled returns a copy of entries, with each empty value taken from base.
func refilled(entries, base map[string]string) map[string]string {
	filled := map[string]string{}
	for key, value := range entries {
		filled[key] = cmp.Or(value, base[key])
	}
	return filled
}

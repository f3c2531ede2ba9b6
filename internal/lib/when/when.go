// Package when reads times and lengths of time as people and CI scripts write them.
package when

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Forms lists the ways to write a time, for error messages.
const Forms = "7d, 12h, 2026-03-02, 2026-03-02T03:00:00Z or Unix seconds"

var daysOrWeeks = regexp.MustCompile(`[\d.]+[dw]`)

// Length reads what time.ParseDuration does, and days and weeks too: 7d, 2w, 1d12h. A day is 24 hours.
func Length(text string) (time.Duration, error) {
	length, err := time.ParseDuration(daysOrWeeks.ReplaceAllStringFunc(text, inHours))
	if err != nil {
		return 0, fmt.Errorf("%.60q is not a length of time; write it as 90s, 30m, 12h, 7d or 2w", text)
	}
	return length, nil
}

func inHours(term string) string {
	days, err := strconv.ParseFloat(term[:len(term)-1], 64)
	if err != nil {
		return term
	}
	if strings.HasSuffix(term, "w") {
		days *= 7
	}
	// Rounding keeps 0.1d from coming out a nanosecond off.
	return strconv.FormatFloat(math.Round(days*24*3600*1e3), 'f', 0, 64) + "ms"
}

// Past reads a time, in which a length such as 7d means that long before now.
// With no zone it is UTC, and a plain date is that day's start.
func Past(text string, now time.Time) (time.Time, error) { return parse(text, now, -1) }

// Future is Past for a time to come: a length means that long after now.
func Future(text string, now time.Time) (time.Time, error) { return parse(text, now, 1) }

func parse(text string, now time.Time, direction int) (time.Time, error) {
	// The last is git's %ci.
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly, "2006-01-02 15:04:05 -0700",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	// Nine to eleven digits, so that neither 20260302 nor a count of milliseconds is taken for seconds.
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil && seconds >= 1e8 && seconds < 1e11 {
		return time.Unix(seconds, 0).UTC(), nil
	}
	// A bare 0 is more likely a script's unset variable than now.
	if length, err := Length(text); err == nil && length >= 0 && text != "0" {
		return now.Add(length * time.Duration(direction)).UTC(), nil
	}
	return time.Time{}, fmt.Errorf("%.60q is not a time; write %s", text, Forms)
}

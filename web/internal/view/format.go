package view

import (
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present"
	"github.com/telemd/telemd/telemetry"
)

// SeriesColours is how many colours the styles give to series.
const SeriesColours = 8

func functions() template.FuncMap {
	return template.FuncMap{
		"num": plaintext.Number, "signed": signed, "change": change, "count": plaintext.Thousands, "counted": counted, "clock": clock, "bytes": byteSize,
		"link": Link, "tone": tone, "bound": analysis.BoundLabel, "over": overBudget, "worse": worse,
		"causeNote": plaintext.CauseNote, "histogram": NewHistogram, "waterfall": NewWaterfall, "join": strings.Join, "triagedApart": triagedApart, "has": slices.Contains[[]string],
		"causeName": func(name string) string { return strings.TrimPrefix(name, analysis.ScopePrefix) },
		"waiting":   present.Waiting, "shiftWaterfall": ShiftWaterfall,
		"sub":    func(a, b float64) float64 { return a - b },
		"mul":    func(a, b float64) float64 { return a * b },
		"budget": func(fps float64) float64 { return 1000 / fps },
		"json": func(v any) (string, error) {
			text, err := json.Marshal(v)
			return string(text), err
		},
	}
}

func signed(v float64) string {
	switch text := plaintext.Number(math.Abs(v)); {
	case text == "0":
		return text
	case v < 0:
		return "−" + text
	default:
		return "+" + text
	}
}

// change is a difference as a percentage, if it has one.
func change(before, after float64) string {
	if before == 0 {
		return ""
	}
	return strings.Replace(fmt.Sprintf("%+.1f%%", 100*(after-before)/math.Abs(before)), "-", "−", 1)
}

func counted(n any, noun string) string { return plaintext.WithNoun(plaintext.Thousands(n), noun) }

// clock writes milliseconds as m:ss or h:mm:ss.
func clock(ms float64) string {
	seconds := int64(max(ms, 0) / 1000)
	if seconds < 3600 {
		return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

func byteSize(n any) string {
	size, _ := strconv.ParseFloat(fmt.Sprint(n), 64)
	for _, unit := range []string{"B", "kB", "MB", "GB"} {
		if size < 999.5 {
			return fmt.Sprintf("%.3g %s", size, unit)
		}
		size /= 1000
	}
	return fmt.Sprintf("%.3g TB", size)
}

// Link adds keys and values to a path, leaving out the empty values.
func Link(path string, pairs ...any) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if value := fmt.Sprint(pairs[i+1]); value != "" {
			query.Add(fmt.Sprint(pairs[i]), value)
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// tone is the class that gives a state, severity or verdict its colour and shape.
func tone(word string) string {
	switch word {
	case api.VerdictPass, api.TriageFixed:
		return "tone-good"
	case analysis.SeverityWarning, api.VerdictInconclusive:
		return "tone-warn"
	case analysis.SeverityCritical, api.VerdictRegressed, model.RunLost, analysis.DeckFail:
		return "tone-bad"
	case model.RunLive, api.TriageNew, analysis.StateOpen:
		return "tone-live"
	}
	return "tone-none"
}

// triagedApart reports whether something beneath a problem has another status or silence, which its row alone would hide.
func triagedApart(p model.Problem) bool {
	return slices.ContainsFunc(p.Beneath(), func(other model.Problem) bool {
		return other.Status != p.Status || other.SilencedUntil.IsZero() != p.SilencedUntil.IsZero()
	})
}

// overBudget is the class of a time that is over its budget.
func overBudget(ms, budgetMS float64) string {
	if budgetMS > 0 && ms > budgetMS*(1+analysis.BudgetMargin) {
		return "over"
	}
	return ""
}

// worse is the class of a figure that moved by enough to draw the eye.
func worse(f model.Figure) string {
	const leastShare, leastChange = 0.03, 0.05
	name, _, _ := strings.Cut(f.Metric, ".p")
	added := f.After - f.Before
	switch {
	case math.Abs(added) < max(leastChange, leastShare*math.Abs(f.Before)):
		return "muted"
	case telemetry.Describe(name).Better != telemetry.BetterLower && name != "hitches_per_minute":
		return ""
	case added > 0:
		return "over"
	}
	return "under"
}

// Package report writes a verdict for a terminal, a pull request, a CI
// server and a browser. Whatever a game named stays text in each.
package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// mostListed bounds the lists within one shift; JSON has them whole.
const mostListed = 6

// Options adjust a report.
type Options struct {
	// Differences adds every series' figures and causes, significant or not, as a comparison wants.
	Differences bool
	// Server is the daemon's address, for links to findings. It may be empty.
	Server string
	// Page is the address of the verdict's own page, if it has one.
	Page string
}

// section is some shifts under a heading.
type section struct {
	Heading string
	Shifts  []model.Shift
	// Fails is set for regressions, and Blames where a shift's first bad build is known.
	Fails, Blames bool
}

func sectionsOf(v api.Verdict) []section {
	blames := !v.HasTwoSides()
	sections := []section{{Heading: "Regressions", Fails: true, Blames: blames}, {Heading: "Unconfirmed", Blames: blames}, {Heading: "Improvements", Shifts: v.Improvements}}
	for _, s := range slices.Concat(v.Regressions, v.Unconfirmed) {
		if s.Unconfirmed {
			sections[1].Shifts = append(sections[1].Shifts, s)
		} else {
			sections[0].Shifts = append(sections[0].Shifts, s)
		}
	}
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Shifts) == 0 })
}

func heading(v api.Verdict) string {
	return fmt.Sprintf("%s: %s against %s", strings.ToUpper(v.Verdict), strings.TrimSpace(v.Game+" "+v.After), v.Before)
}

// detail is one labelled line about a shift.
type detail struct{ Label, Text string }

// detailsOf is what every format says of a shift, under its title.
func detailsOf(s model.Shift, blames bool) []detail {
	var details []detail
	add := func(label string, items ...string) {
		if extra := len(items) - mostListed; extra > 0 {
			items = append(items[:mostListed:mostListed], fmt.Sprintf("and %d more", extra))
		}
		if len(items) > 0 {
			details = append(details, detail{label, strings.Join(items, "; ")})
		}
	}
	if s.LastGood != nil && s.FirstBad != nil {
		before, after := "Before", "After"
		if blames {
			before, after = "Last good", "First bad"
		}
		add(before, s.LastGood.Text())
		add(after, s.FirstBad.Text())
		size := strings.TrimSpace(signed(s.After-s.Before) + " " + unitOf(s.Figure))
		// Too few runs to confirm a shift are too few to bound it.
		if !s.Unconfirmed {
			size += fmt.Sprintf(", 95%% interval %s to %s", signed(s.Low), signed(s.High))
		}
		if s.Adjusted {
			size += ", at the machine's usual speed"
		}
		add("Size", size)
	}
	add("Zones", s.Zones...)
	var causes, also, changed []string
	for _, cause := range s.Causes[:min(len(s.Causes), mostListed-1)] {
		causes = append(causes, fmt.Sprintf("%s %+.2f ms", api.CauseLabel(cause), cause.MS))
	}
	rest := s.UnexplainedMS
	for _, cause := range s.Causes[len(causes):] {
		rest += cause.MS
	}
	if len(causes) > 0 && math.Abs(rest) >= 0.005 {
		causes = append(causes, fmt.Sprintf("the rest %+.2f ms", rest))
	}
	for _, figure := range s.Also {
		also = append(also, figure.Metric+" "+figure.Change())
	}
	for _, d := range s.Differences {
		changed = append(changed, d.Text())
	}
	if len(causes) > 0 && s.Bound != "" && s.Bound != s.Metric {
		causes[0] = "within " + s.Bound + ": " + causes[0]
	}
	add("Causes", causes...)
	add("Breaks", s.Breaks...)
	add("Changed", changed...)
	add("Also moved", also...)
	if s.Environment {
		add("Caution", "the machine or its driver changed too, so the build may not be to blame")
	}
	return details
}

func unitOf(f model.Figure) string { return strings.TrimSpace(strings.TrimPrefix(f.Amount(0), "0")) }

func signed(value float64) string {
	if value > 0 {
		return "+" + plaintext.Precise(value)
	}
	return plaintext.Precise(value)
}

func findingURL(opts Options, s model.Shift) string {
	if opts.Server == "" || s.Finding == "" {
		return ""
	}
	return strings.TrimSuffix(opts.Server, "/") + "/findings/" + s.Finding
}

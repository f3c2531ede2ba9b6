package report_test

import (
	"bytes"
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/report"
)

// verdict has a regression in one series, a crash in another, and a third missing.
func verdict(zone string) api.Verdict {
	figure := model.Figure{Metric: "frame_ms", Unit: "ms", Before: 20, After: 21.5}
	causes := []analysis.Cause{{Name: "tier_ms/enemy/full", MS: 1, Kind: "count"}, {Name: "tier_ms/enemy/full", MS: 0.4, Kind: "cost"}}
	side := api.Side{Runs: []string{"a", "b"}, Histogram: []analysis.Bin{{FromMS: 20, ToMS: 21, Count: 90}, {FromMS: 21, ToMS: 22, Count: 10}}}
	good, bad := model.BuildRef{Build: "n1", Commit: "aaa"}, model.BuildRef{Build: "n2", Commit: "bbb"}
	setting := []model.Difference{{Kind: "setting", Name: "density", Before: "1", After: zone}}
	return api.Verdict{
		Verdict: api.VerdictRegressed, Game: "keep", Before: "its history", After: "n2",
		Regressions: []model.Shift{{
			Series: "s-1", Title: "deck: frame_ms rose in " + zone, Figure: figure, Low: 1.2, High: 1.8, MeasuredIn: zone, Finding: "f-1",
			LastGood: &good, FirstBad: &bad, Causes: causes, UnexplainedMS: 0.1, Differences: setting,
			History: []model.TrendPoint{
				{BuildRef: good, Value: 20, Level: 20, Low: 19.7, High: 20.3, Values: []float64{20, 26}},
				{BuildRef: bad, Value: 21.5, Level: 21.5, Low: 21.2, High: 21.8},
			},
		}},
		NewCulprits: []api.NewCulprit{{Series: "s-1", Summary: "deck: " + zone + " caused 3 hitches"}},
		Gaps:        []api.Gap{{Kind: api.GapCrashed, Series: "s-2", Message: "pc: run r crashed"}, {Kind: api.GapMissing, Series: "s-3", Message: zone + ": no runs"}},
		Series: []api.SeriesVerdict{
			{
				Series: model.Series{ID: "s-1", Name: "deck"}, Verdict: api.VerdictRegressed, Deck: "pass", DetectablePct: 3.9, Before: side, After: side, Differences: setting,
				Zones: []api.ZoneComparison{{AddedMS: 1.5, Causes: causes, Figures: []model.Figure{figure}}, {Zone: zone, Figures: []model.Figure{figure}}},
			},
			{Series: model.Series{ID: "s-2", Name: "pc"}, Verdict: api.VerdictInconclusive},
		},
	}
}

type writer = func(io.Writer, api.Verdict, report.Options) error

func write(t *testing.T, format writer, v api.Verdict) string {
	t.Helper()
	var out bytes.Buffer
	if err := format(&out, v, report.Options{Differences: true, Server: "http://telemd:7470"}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEveryFormatTellsTheStory(t *testing.T) {
	for name, format := range map[string]writer{"text": report.Text, "markdown": report.Markdown, "junit": report.JUnit, "html": report.HTML} {
		got := strings.ReplaceAll(write(t, format, verdict("crypt")), "&#43;", "+")
		for _, want := range []string{
			"frame_ms rose in crypt", "n1 (aaa)", "n2 (bbb)", "+1.50 ms, 95% interval +1.20 to +1.80", "(more agents) +1.00 ms", "(dearer agents) +0.40 ms",
			"the rest +0.10 ms", "density: 1 to crypt", "run r crashed", "crypt: no runs", "crypt caused 3 hitches",
		} {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, got)
			}
		}
	}
}

func TestEveryFormatSaysWhyABuildIsInconclusive(t *testing.T) {
	const why, help = "pc: the machine was busy", "Rerun it on a quiet one."
	v := api.Verdict{
		Verdict: api.VerdictInconclusive, Gaps: []api.Gap{{Kind: api.GapBlind, Series: "s-1", Summary: why, Message: why + ". " + help + " Or accept it."}},
		Series: []api.SeriesVerdict{{Series: model.Series{ID: "s-1", Name: "pc"}, Blind: true, DetectablePct: 3662, SystemPct: 9.7}},
	}
	for name, format := range map[string]writer{"text": report.Text, "markdown": report.Markdown, "junit": report.JUnit, "html": report.HTML} {
		got := write(t, format, v)
		if !strings.Contains(got, why) || !strings.Contains(got, help) || name != "junit" && !strings.Contains(got, "over 200% (9.7% in one system)") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	v := verdict("<b>a|b</b>\n\x1b[2J *c* [d](e) @team #12 https://x ]]>")
	check := func(format writer, forbidden ...string) {
		t.Helper()
		got := write(t, format, v)
		for _, text := range forbidden {
			if strings.Contains(got, text) {
				t.Errorf("found %q in:\n%s", text, got)
			}
		}
	}
	check(report.Text, "\x1b", "</b>\n")
	check(report.Markdown, "\x1b", "<b>", "a|b", " *c*", " [d](", "@team", "#12", "https://x")
	check(report.JUnit, "\x1b", "<b>")
	check(report.HTML, "<b>", "<script", "src=", "NaN", "ZgotmplZ")
}

func TestJUnitCounts(t *testing.T) {
	var got struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
		} `xml:"testsuite"`
	}
	if err := xml.Unmarshal([]byte(write(t, report.JUnit, verdict("\x00&"))), &got); err != nil {
		t.Fatal(err)
	}
	if s := got.Suite; s.Tests != 3 || s.Failures != 1 || s.Errors != 2 {
		t.Errorf("suite = %+v, want 3 tests, 1 failure and 2 errors", s)
	}
}

func TestHTMLHasItsCharts(t *testing.T) {
	if got := strings.Count(write(t, report.HTML, verdict("crypt")), "<svg"); got != 3 {
		t.Errorf("%d charts, want a trend, a waterfall and a histogram", got)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	v := verdict("crypt")
	v.Regressions = slices.Repeat(v.Regressions, 500)
	if got := write(t, report.Markdown, v); len(got) > 65_536 || !strings.Contains(got, "too long") {
		t.Errorf("%d bytes, ending %q", len(got), got[len(got)-80:])
	}
}

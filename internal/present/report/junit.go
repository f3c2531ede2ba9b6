package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes a verdict as a test for each series, under names that stay the
// same from build to build. A regression is a failure, and anything else that
// keeps the build from passing is an error, since a skipped test shows green.
func JUnit(w io.Writer, v api.Verdict, _ Options) error {
	suite := junitSuite{Name: plaintext.Line(strings.TrimSpace("telemd " + v.Game))}
	add := func(name string, shifts []model.Shift, gaps []api.Gap) {
		c := junitCase{Class: "telemd." + cmp.Or(plaintext.Line(v.Game), "compare"), Name: plaintext.Line(name)}
		var text strings.Builder
		for _, s := range shifts {
			text.WriteString(shiftText(s, !v.HasTwoSides()) + bisectLine(s))
		}
		text.WriteString(strings.Join(lists.Map(gapMessages(gaps), plaintext.Line), "\n"))
		if i := slices.IndexFunc(shifts, func(s model.Shift) bool { return !s.Unconfirmed }); i >= 0 {
			c.Failure = &junitProblem{api.VerdictRegressed, plaintext.Line(shifts[i].Title), text.String()}
			suite.Failures++
		} else if len(gaps) > 0 {
			c.Error = &junitProblem{api.VerdictInconclusive, plaintext.Line(cmp.Or(gaps[0].Summary, gaps[0].Message)), text.String()}
			suite.Errors++
		}
		suite.Cases, suite.Tests = append(suite.Cases, c), suite.Tests+1
	}
	rest := slices.Clone(v.Gaps)
	for _, s := range v.Series {
		id := s.Series.ID
		add(s.Series.Name,
			slices.DeleteFunc(slices.Concat(v.Regressions, v.Unconfirmed), func(s model.Shift) bool { return s.Series != id }),
			slices.DeleteFunc(slices.Clone(v.Gaps), func(g api.Gap) bool { return g.Series != id }))
		for _, c := range v.NewCulprits {
			if c.Series == id {
				suite.Cases[len(suite.Cases)-1].Output += "New culprit. " + plaintext.Line(c.Summary) + "\n"
			}
		}
		rest = slices.DeleteFunc(rest, func(g api.Gap) bool { return g.Series == id })
	}
	add("all runs arrived and can be judged", nil, rest)

	body, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, xml.Header+string(body)+"\n")
	return err
}

package report

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

//go:embed report.html
var pageSource string

// HTML writes a verdict as one page that needs no script and no other file.
func HTML(w io.Writer, v api.Verdict, opts Options) error {
	page, err := template.New("report").Funcs(template.FuncMap{
		"details": detailsOf, "trend": trendChart, "causes": causeChart, "histogram": histogramChart, "accept": acceptCommand,
		"link": func(s model.Shift) string { return findingURL(opts, s) },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		api.Verdict
		Heading  string
		Sections []section
		Tables   []table
	}{v, heading(v), sectionsOf(v), tablesOf(v, opts)})
}

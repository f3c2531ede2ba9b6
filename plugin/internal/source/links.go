package source

import (
	"html"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/lib/lists"
)

// linked makes a field open a page of telemd. Grafana fills in the ${...} of the path for each row.
func (s *Source) linked(field *data.Field, title, path string) *data.Field {
	field.Config.Links = append(field.Config.Links, data.DataLink{Title: title, URL: s.publicURL + path, TargetBlank: true})
	return field
}

func (s *Source) runLinked(field *data.Field) *data.Field {
	return s.linked(field, "Open the run in telemd", "/runs/${__value.raw}")
}

// annotation is a mark on a chart. All of it is plain text; path is a page of telemd.
type annotation struct {
	from, to          time.Time
	title, text, path string
	tags              []string
}

// annotations escapes titles and text, which Grafana shows as HTML.
func annotations[Row any](s *Source, rows []Row, describe func(Row) annotation) data.Frames {
	marks := lists.Map(rows, describe)
	return data.Frames{data.NewFrame("annotations",
		column("time", marks, func(a annotation) time.Time { return a.from }),
		column("timeEnd", marks, func(a annotation) *time.Time {
			if !a.to.After(a.from) {
				return nil
			}
			return &a.to
		}),
		column("title", marks, func(a annotation) string { return html.EscapeString(a.title) }),
		column("text", marks, func(a annotation) string {
			link := `<a href="` + html.EscapeString(s.publicURL+a.path) + `" target="_blank">Open in telemd</a>`
			return strings.TrimSpace(html.EscapeString(a.text) + " " + link)
		}),
		column("tags", marks, func(a annotation) string { return join(",", a.tags...) }),
	)}
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

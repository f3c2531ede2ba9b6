// Package view is how the pages look: their templates, styles and scripts,
// and the small figures that are drawn on the server. It reads no data.
package view

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"path"
	"strings"
)

//go:embed templates static
var files embed.FS

// Page is one page to render.
type Page struct {
	// Template names a file of templates/pages, without its extension.
	Template string
	Title    string
	// Section is the address of the navigation's current entry.
	Section string
	// Script names the page's own module, if it has one.
	Script string
	// JSONURL is the address of the same data as JSON.
	JSONURL string
	Data    any

	// Theme is light, dark, or empty for the browser's choice.
	Theme string
	// Locked says that the daemon asks for tokens.
	Locked bool
	// HasCharts says that the page draws with uPlot, and NoCharts why it cannot.
	HasCharts bool
	NoCharts  string
}

// Renderer holds the parsed templates.
type Renderer struct{ pages map[string]*template.Template }

// NewRenderer parses the templates. They are embedded, so a fault in one is a bug, and panics.
func NewRenderer() *Renderer {
	shared := template.Must(template.New("").Funcs(functions()).Funcs(experimentFunctions()).ParseFS(files, "templates/*.html"))
	names, _ := fs.Glob(files, "templates/pages/*.html")
	r := &Renderer{pages: map[string]*template.Template{}}
	for _, name := range names {
		r.pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return r
}

// Render returns the whole page, so that a failure never sends half of one.
func (r *Renderer) Render(page Page) ([]byte, error) {
	parsed, ok := r.pages[page.Template]
	if !ok {
		return nil, fmt.Errorf("there is no template %q", page.Template)
	}
	var html bytes.Buffer
	err := parsed.ExecuteTemplate(&html, "layout", page)
	return html.Bytes(), err
}

// Filter is a drop-down list that narrows a page.
type Filter struct {
	Label, Name string
	// Any is what choosing nothing is called. Without it, something must be chosen.
	Any    string
	Values []string
	Chosen string
}

// Pager links to the pages before and after a list's own; an empty link has none.
type Pager struct{ Newer, Older string }

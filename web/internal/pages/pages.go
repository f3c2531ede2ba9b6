// Package pages gathers what each page shows. Figures come from the same
// services as the API's, so a page and its JSON always agree.
package pages

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/services"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

// Site makes pages from a daemon's services.
type Site struct{ *services.Services }

// Request is what a page is asked for.
type Request struct {
	Query  url.Values
	Params map[string]string
}

// Maker makes one page.
type Maker func(context.Context, Request) (view.Page, error)

// Routes maps each page's path, with :name for parameters, to its maker.
func (s Site) Routes() map[string]Maker {
	return map[string]Maker{
		"/":                       s.live(),
		"/runs":                   withQuery(s.runs),
		"/runs/:id":               s.run,
		"/runs/:id/frames/:frame": s.frame,
		"/match":                  withQuery(s.match),
		"/findings":               s.findings,
		"/findings/:id":           s.finding,
		"/culprits":               withQuery(s.culprits),
		"/fleet":                  withQuery(s.fleet),
		"/builds":                 withQuery(s.builds),
		"/build":                  withQuery(s.build),
		"/compare":                s.compare,
		"/experiments":            withQuery(s.experiments),
		"/experiments/:id":        s.experiment,
		"/map":                    withQuery(s.heatMap),
		"/digest":                 withQuery(s.digest),
		"/sql":                    s.sql,
		"/import":                 s.importFiles,
		"/status":                 s.status,
	}
}

// Refused is the page that stands in for one that could not be made.
func Refused(refusal *api.Error) view.Page {
	heading := http.StatusText(refusal.Status)
	return view.Page{Template: "error", Title: heading, Data: struct {
		Heading, Message string
		// Passes means that the page asked for will come by itself.
		Passes bool
	}{heading, refusal.Message, refusal.Status == http.StatusServiceUnavailable}}
}

// decode fills an API request from the query. Unlike the API, it passes over
// unknown keys and empty values, which forms and chat programs add to links.
func (r Request) decode(into any) error {
	known := url.Values{}
	for key := range api.QueryFields(reflect.TypeOf(into).Elem()) {
		for _, value := range r.Query[key] {
			if value != "" {
				known.Add(key, value)
			}
		}
	}
	return api.DecodeQuery(known, into, time.Now())
}

// with is the request's own query, with some keys set to other values.
func (r Request) with(pairs ...string) string {
	query := url.Values{}
	maps.Copy(query, r.Query)
	for i := 0; i+1 < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	return "?" + query.Encode()
}

// apiURL is the address of an API call.
func apiURL(path string, request any) string {
	return strings.TrimSuffix("/api/v1"+path+"?"+api.EncodeQuery(request).Encode(), "?")
}

// pageSize is how many rows a list shows at once.
const pageSize = 50

// paginate cuts rows, of which one more than a page was asked for, to a page.
func paginate[Row any](r Request, rows []Row, offset int) ([]Row, view.Pager) {
	var pager view.Pager
	if offset > 0 {
		pager.Newer = r.with("offset", strconv.Itoa(max(0, offset-pageSize)))
	}
	if len(rows) > pageSize {
		rows, pager.Older = rows[:pageSize], r.with("offset", strconv.Itoa(offset+pageSize))
	}
	return rows, pager
}

// reads runs a page's independent reads side by side.
type reads struct {
	group *errgroup.Group
	ctx   context.Context
}

func newReads(ctx context.Context) reads {
	const atOnce = 4
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	return reads{group, ctx}
}

// read starts a call, whose answer is in place once wait has returned nil.
func read[Question, Answer any](r reads, into *Answer, call func(context.Context, Question) (Answer, error), question Question) {
	r.group.Go(func() (err error) {
		*into, err = call(r.ctx, question)
		return err
	})
}

func (r reads) wait() error { return r.group.Wait() }

// fieldFilters returns a drop-down list for each field, and starts to read
// the values that it has among some runs.
func (s Site) fieldFilters(all reads, r Request, among model.RunFilter, fields ...string) []view.Filter {
	const mostChoices = 500
	among.Limit = mostChoices
	filters := make([]view.Filter, len(fields))
	for i, field := range fields {
		filters[i] = view.Filter{Label: labelOf(field), Name: field, Any: "any", Chosen: r.Query.Get(field)}
		request := api.ValuesRequest{RunFilter: among, Field: field}
		if field == "game" {
			request.Game = nil
		}
		read(all, &filters[i].Values, s.Query.Values, request)
	}
	return filters
}

// addUnlisted gives a field to each key that narrows a list and has none, as in a link from another page.
func (r Request) addUnlisted(filters []view.Filter, keys ...string) []view.Filter {
	for _, key := range keys {
		if chosen := r.Query.Get(key); chosen != "" {
			filters = append(filters, view.Filter{Label: labelOf(key), Name: key, Any: "any", Chosen: chosen})
		}
	}
	return filters
}

func labelOf(key string) string {
	if key == model.TraitGPU || key == model.TraitCPU || key == model.TraitOS {
		return strings.ToUpper(key)
	}
	return strings.ToUpper(key[:1]) + strings.ReplaceAll(key[1:], "_", " ")
}

// userError returns the message of an error that is the request's own doing,
// for showing on a page that can do without the answer; any other is passed on.
func userError(err error) (message string, other error) {
	if refusal, ok := api.AsError(err); ok && refusal.Status < http.StatusInternalServerError {
		return refusal.Message, nil
	}
	return "", err
}

// withQuery gives a page its URL's query as a request of the API.
func withQuery[Query any](page func(context.Context, Request, Query) (view.Page, error)) Maker {
	return func(ctx context.Context, r Request) (view.Page, error) {
		var query Query
		if err := r.decode(&query); err != nil {
			return view.Page{}, err
		}
		return page(ctx, r, query)
	}
}

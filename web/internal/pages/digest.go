package pages

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

type digestData struct {
	api.Digest
	Filters []view.Filter
	// From and To narrow links to the period.
	From, To string
	// Sparks follow the trends.
	Sparks []view.Spark
}

// Narrowed gives a link the digest's traits, apart from those that it sets itself.
func (d *digestData) Narrowed(link string) (string, error) {
	path, text, _ := strings.Cut(link, "?")
	query, err := url.ParseQuery(text)
	for key, values := range api.EncodeQuery(d.Traits) {
		if !query.Has(key) {
			query[key] = values
		}
	}
	return path + "?" + query.Encode(), err
}

func (s Site) digest(ctx context.Context, r Request, request api.DigestRequest) (view.Page, error) {
	data := &digestData{}
	page := view.Page{Template: "digest", Title: "Digest", Section: "/digest", Data: data}
	newest, err := s.Query.Store.Runs(ctx, model.RunFilter{Limit: 1})
	if err != nil || len(newest) == 0 {
		return page, err
	}
	request.Game = cmp.Or(request.Game, newest[0].Game)
	var games []string
	all := newReads(ctx)
	read(all, &games, s.Query.Values, api.ValuesRequest{Field: "game"})
	read(all, &data.Digest, s.Period.Digest, request)
	if err := all.wait(); err != nil {
		return page, err
	}
	data.Filters = r.addUnlisted([]view.Filter{
		{Label: "Game", Name: "game", Values: games, Chosen: request.Game},
		{Label: "Since", Name: "since", Values: []string{"1d", "7d", "14d", "30d", "90d"}, Chosen: cmp.Or(r.Query.Get("since"), "7d")},
	}, "until")
	if !request.Until.IsZero() && request.Since.IsZero() {
		data.Filters[1].Any, data.Filters[1].Chosen = "a week before", ""
	}
	data.Filters = r.addTraits(data.Filters)
	data.From, data.To = data.Since.Format(time.RFC3339), data.Until.Format(time.RFC3339)
	for _, trend := range data.Trends {
		data.Sparks = append(data.Sparks, view.NewSpark(trend))
	}
	page.JSONURL = apiURL("/digest", request)
	return page, nil
}

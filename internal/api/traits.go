package api

import (
	"net/url"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/model"
)

// Undotted lets a URL say label.team=ai for label=team=ai, and likewise a setting.
func Undotted(query url.Values) url.Values {
	plain := make(url.Values, len(query))
	for key, values := range query {
		for _, value := range values {
			plain.Add(model.Undot(key, value))
		}
	}
	return plain
}

// Narrow changes a query to keep to one value of each trait, in place of any that it allowed.
func Narrow(query url.Values, traits ...Trait) url.Values {
	for _, t := range traits {
		key, value := model.Undot(t.Key, t.Value)
		_, name := model.Undot(t.Key, "")
		query[key] = append(slices.DeleteFunc(query[key], func(had string) bool { return strings.HasPrefix(had, name) }), value)
	}
	return query
}

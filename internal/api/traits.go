package api

import (
	"net/url"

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

package pages

import (
	"slices"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/view"
)

// addTraits gives a field to each trait that narrows a list and has none, so that it shows, and outlives a change to another.
func (r Request) addTraits(filters []view.Filter) []view.Filter {
	for _, key := range []string{model.TraitMachine, model.TraitGPU, model.TraitCPU, model.TraitDriver, model.TraitOS, "label", "setting"} {
		for _, chosen := range r.Query[key] {
			if chosen != "" && !slices.ContainsFunc(filters, func(f view.Filter) bool { return f.Name == key && f.Chosen == chosen }) {
				filters = append(filters, view.Filter{Label: labelOf(key), Name: key, Any: "any", Chosen: chosen})
			}
		}
	}
	return filters
}

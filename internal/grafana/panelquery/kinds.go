package panelquery

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"
)

// The query editor imports the same file, so it offers what the backend accepts.
//
//go:embed kinds.json
var catalogueJSON []byte

// Kind describes a kind of query. The first of Reduce and of Formats is the default.
type Kind struct {
	ID          string `json:"id"`
	Label       string `json:"label"`
	Description string `json:"description"`
	// SelectsRuns means that it filters by every field of a run, besides Filters.
	SelectsRuns bool `json:"selectsRuns"`
	// TakesTraits means that it filters by hardware, labels and settings, as those that select runs do.
	TakesTraits bool     `json:"takesTraits"`
	Filters     []string `json:"filters"`
	// Stats is the default, and is nil if the kind takes none.
	Stats    []string `json:"stats"`
	Reduce   []string `json:"reduce"`
	Metrics  []string `json:"metrics"`
	Formats  []string `json:"formats"`
	Switches []string `json:"switches"`
	Limit    int      `json:"limit"`
}

type catalogue struct {
	RunFields   []string `json:"runFields"`
	TraitFields []string `json:"traitFields"`
	Kinds       []Kind   `json:"kinds"`
}

var readCatalogue = sync.OnceValue(func() (c catalogue) {
	if err := json.Unmarshal(catalogueJSON, &c); err != nil {
		panic("BUG: kinds.json: " + err.Error())
	}
	return c
})

// Kinds lists every kind of query, the default first.
func Kinds() []Kind { return readCatalogue().Kinds }

// FilterFields lists the fields that the kind can be filtered by.
func (k Kind) FilterFields() []string {
	switch c := readCatalogue(); {
	case k.SelectsRuns:
		return slices.Concat(c.RunFields, c.TraitFields, k.Filters)
	case k.TakesTraits:
		return slices.Concat(k.Filters, c.TraitFields)
	}
	return k.Filters
}

func findKind(id string) (Kind, error) {
	var ids []string
	for _, kind := range Kinds() {
		if id == "" || id == kind.ID {
			return kind, nil
		}
		ids = append(ids, kind.ID)
	}
	return Kind{}, among("query type", ids, id)
}

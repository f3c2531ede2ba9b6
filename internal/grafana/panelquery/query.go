// Package panelquery is the query that a Grafana panel stores: the dashboards
// write it, the plugin's editor edits it and the plugin's backend answers it.
package panelquery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/lists"
)

// The types of data source that the dashboards use: ours, and Grafana's own, signed, one for ClickHouse.
const (
	PluginID           = "telemd-telemd-datasource"
	ClickHousePluginID = "grafana-clickhouse-datasource"
)

// All is the value of a variable's "All". It lifts a filter, so that runs
// which arrive later, or which leave the field empty, match too.
const All = "*"

// The shapes that an answer can take. Grafana's alerting accepts numbers and series.
const (
	FormatTable       = "table"
	FormatNumbers     = "numbers"
	FormatAnnotations = "annotations"
	FormatSeries      = "series"
)

// Query is one target of a panel, variable, annotation or alert rule.
// Its kind says which of the other fields apply, and gives their defaults.
type Query struct {
	Kind string `json:"queryType"`
	// Filter holds the accepted values of each field.
	Filter map[string][]string `json:"filter,omitempty"`
	// Stats holds names, in which * stands for any text.
	Stats  []string `json:"stats,omitempty"`
	Reduce string   `json:"reduce,omitempty"`
	// Metrics picks among the kind's numeric columns; none means all.
	Metrics []string `json:"metrics,omitempty"`
	Format  string   `json:"format,omitempty"`
	Limit   int      `json:"limit,omitempty"`
	// Field is what a values query lists, or what a fleet query cuts runs by.
	Field string `json:"field,omitempty"`
	SQL   string `json:"sql,omitempty"`

	// AnyTime ignores the time range.
	AnyTime bool `json:"anyTime,omitempty"`
	// Band adds a trend's level and noise band.
	Band bool `json:"band,omitempty"`
	// OfBudget gives times as a percentage of each run's frame budget.
	OfBudget bool `json:"ofBudget,omitempty"`
	// Stream pushes a live run's new frames.
	Stream bool `json:"stream,omitempty"`
	// WholeRun gives one row for a run, in place of one for each zone.
	WholeRun bool `json:"wholeRun,omitempty"`

	// Variables holds the values of the variables that the query names. The
	// browser only looks them up, so that alerts expand queries as panels do.
	Variables Variables `json:"variables,omitempty"`
}

// Parse reads a query, checks it against its kind, fills in the defaults, and
// expands the variables in all but its SQL.
func Parse(model []byte) (Query, error) {
	var q Query
	if err := json.Unmarshal(model, &q); err != nil {
		return Query{}, fmt.Errorf("the query cannot be read: %w", err)
	}
	kind, err := findKind(q.Kind)
	if err != nil {
		return Query{}, err
	}
	if err := q.check(kind); err != nil {
		return Query{}, fmt.Errorf("%s query: %w", kind.ID, err)
	}
	q.Kind, q.Limit = kind.ID, cmp.Or(q.Limit, kind.Limit)
	q.Reduce, q.Format = cmp.Or(q.Reduce, lists.First(kind.Reduce)), cmp.Or(q.Format, lists.First(kind.Formats))
	if len(q.Stats) == 0 {
		q.Stats = kind.Stats
	}
	return q, q.expand()
}

// check refuses what the kind would ignore, since a filter that does nothing
// gives a plausible wrong answer.
func (q *Query) check(kind Kind) error {
	if q.Limit < 0 {
		return fmt.Errorf("the limit is %d; make it positive, or leave it out", q.Limit)
	}
	if len(q.Stats) > 0 && kind.Stats == nil {
		return fmt.Errorf("it takes no stats; remove %s", strings.Join(q.Stats, ", "))
	}
	var switches []string
	for name, on := range map[string]bool{
		"anyTime": q.AnyTime, "band": q.Band, "ofBudget": q.OfBudget, "stream": q.Stream, "wholeRun": q.WholeRun,
	} {
		if on {
			switches = append(switches, name)
		}
	}
	return cmp.Or(
		among("filter", kind.FilterFields(), lists.Map(slices.Sorted(maps.Keys(q.Filter)), familyOf)...),
		among("reduce", kind.Reduce, q.Reduce),
		among("format", kind.Formats, q.Format),
		among("metric", kind.Metrics, q.Metrics...),
		among("switch", kind.Switches, switches...),
	)
}

// familyOf is label for label.team, and setting for setting.r.Fog.
func familyOf(field string) string {
	if family, name, _ := strings.Cut(field, "."); name != "" && (family == "label" || family == "setting") {
		return family
	}
	return field
}

func (q *Query) expand() (err error) {
	for field, values := range q.Filter {
		if q.Filter[field], err = q.Variables.expandEach(values); err != nil {
			return fmt.Errorf("filter %s: %w", field, err)
		}
		if len(values) == 0 || slices.Contains(q.Filter[field], All) {
			delete(q.Filter, field)
		}
	}
	fields, err := q.Variables.expand(q.Field)
	if err != nil {
		return fmt.Errorf("field: %w", err)
	}
	if len(fields) != 1 {
		return fmt.Errorf("field: %s has %d values; choose one", q.Field, len(fields))
	}
	q.Field = fields[0]
	if q.Stats, err = q.Variables.expandEach(q.Stats); err != nil {
		return fmt.Errorf("stats: %w", err)
	}
	return nil
}

func among(what string, allowed []string, given ...string) error {
	for _, value := range given {
		switch {
		case value == "" || slices.Contains(allowed, value):
		case len(allowed) == 0:
			return fmt.Errorf("it takes no %s; remove %q", what, value)
		default:
			return fmt.Errorf("there is no %s %q; use one of %s", what, value, strings.Join(allowed, ", "))
		}
	}
	return nil
}

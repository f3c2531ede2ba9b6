package api

import "github.com/telemd/telemd/internal/model"

// SQLRequest is a read-only query.
type SQLRequest struct {
	Query string `json:"query"`
	// Format is json (the default, an SQLResult), objects (a JSON object for each row), csv or parquet.
	Format string `json:"format,omitempty"`
}

// SQLResult is a query's rows. Times are RFC 3339 text, dates
// are as in 2026-03-02, NaN is null, and infinities are "inf" and "-inf".
type SQLResult struct {
	Columns []model.SQLColumn `json:"columns"`
	Rows    [][]any           `json:"rows"`
	// Totals is the row that WITH TOTALS asks for. Other formats give it as their last row.
	Totals []any `json:"totals,omitempty"`
}

package api

import "github.com/telemd/telemd/internal/model"

// SQLRequest is a read-only query.
type SQLRequest struct {
	Query string `json:"query"`
	// Format is json (the default, an SQLResult), objects (a JSON object for each row), csv or parquet.
	Format string `json:"format,omitempty"`
}

// SQLResult is a query's rows. Times are RFC 3339 text, and NaN is null.
type SQLResult struct {
	Columns []model.SQLColumn `json:"columns"`
	Rows    [][]any           `json:"rows"`
}

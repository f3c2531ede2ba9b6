package store

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/telemd/telemd/internal/model"
)

// QueryLimits bound one of a user's queries.
type QueryLimits struct {
	Time        time.Duration
	MemoryBytes int64
	Rows        int
}

// RowWriter receives a query's result. A row's values are valid during the call.
type RowWriter interface {
	Begin(columns []model.SQLColumn, types []reflect.Type) error
	Row(values []any) error
	// Totals follows the last row of a query WITH TOTALS.
	Totals(values []any) error
}

// ownLimit finds a SETTINGS clause that would replace a configured limit. One
// that is disguised still meets the reader's own constraints.
var ownLimit = regexp.MustCompile(`(?is)\bSETTINGS\b.*\b(max_memory_usage|max_execution_time)\W*=`)

// Query runs a user's SQL, read-only and within limits. What is wrong with the
// query itself comes back as a *model.Error.
func (s *Store) Query(ctx context.Context, query string, limits QueryLimits, out RowWriter) error {
	query = strings.TrimRight(strings.TrimSpace(query), "; \t\r\n")
	if query == "" {
		return model.Invalid("the query is empty; try SELECT * FROM runs LIMIT 10")
	}
	if setting := ownLimit.FindStringSubmatch(query); setting != nil {
		return model.Errorf(model.KindForbidden, "a query cannot set %s; raise limits.query_time or limits.query_memory_mb instead", setting[1])
	}
	if s.sharedLogin {
		if err := s.screen(ctx, query); err != nil {
			return explainQuery(err, limits)
		}
	}
	// A deadline on ctx would make the driver send a time limit of its own.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer time.AfterFunc(limits.Time+5*time.Second, cancel).Stop()
	rows, err := s.reader.Query(clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"readonly":                 1,
		"max_execution_time":       int(limits.Time.Seconds()),
		"max_memory_usage":         limits.MemoryBytes,
		"max_result_rows":          limits.Rows,
		"distributed_product_mode": "global",
	})), query)
	if err != nil {
		return explainQuery(err, limits)
	}
	defer func() {
		cancel()
		_ = rows.Close()
	}()

	described := rows.ColumnTypes()
	columns, types := make([]model.SQLColumn, len(described)), make([]reflect.Type, len(described))
	targets, values := make([]any, len(described)), make([]any, len(described))
	for i, column := range described {
		columns[i], types[i] = model.SQLColumn{Name: column.Name(), Type: column.DatabaseTypeName()}, column.ScanType()
		if types[i] == nil {
			types[i] = reflect.TypeFor[any]()
		}
		targets[i] = reflect.New(types[i]).Interface()
	}
	if err := out.Begin(columns, types); err != nil {
		return err
	}
	pass := func(scan func(...any) error, write func([]any) error) error {
		for _, target := range targets {
			reflect.ValueOf(target).Elem().SetZero()
		}
		switch err := scan(targets...); {
		case errors.Is(err, sql.ErrNoRows):
			// The query has no totals.
			return nil
		case err != nil:
			return model.Invalid("cannot read the result (%v); wrap that column in toString()", err)
		}
		for i, target := range targets {
			values[i] = reflect.ValueOf(target).Elem().Interface()
		}
		return write(values)
	}
	for count := 1; rows.Next(); count++ {
		if count > limits.Rows {
			return tooManyRows(limits)
		}
		if err := pass(rows.Scan, out.Row); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return explainQuery(err, limits)
	}
	return pass(rows.Totals, out.Totals)
}

// ClickHouse's error codes.
const (
	codeTimeout      = 159
	codeReadOnly     = 164
	codeMemoryLimit  = 241
	codeTooManyRows  = 396
	codeAccessDenied = 497
)

var longSyntaxHint = regexp.MustCompile(`(?s)\. Expected one of: .{200,}$`)

func tooManyRows(limits QueryLimits) error {
	return model.Errorf(model.KindOverLimit, "the result has over %d rows; add a LIMIT, aggregate, or raise limits.query_rows", limits.Rows)
}

func explainQuery(err error, limits QueryLimits) error {
	var refused *clickhouse.Exception
	if errors.Is(err, context.Canceled) {
		// Query's own timer ended what ClickHouse did not.
		refused = &clickhouse.Exception{Code: codeTimeout}
	} else if !errors.As(err, &refused) {
		if err != nil && strings.Contains(err.Error(), "unsupported column type") {
			return model.Invalid("cannot read the result (%v); wrap that column in toString()", err)
		}
		return err
	}
	const narrow = "filter by run_id, or use the summaries view"
	switch refused.Code {
	case codeTimeout:
		return model.Errorf(model.KindOverLimit, "the query ran for over %v; %s, or raise limits.query_time", limits.Time, narrow)
	case codeMemoryLimit:
		return model.Errorf(model.KindOverLimit, "the query needs over %d MB of memory; %s, or raise limits.query_memory_mb", limits.MemoryBytes>>20, narrow)
	case codeTooManyRows:
		return tooManyRows(limits)
	case codeReadOnly, codeAccessDenied:
		return model.Errorf(model.KindForbidden, "SQL here can only read telemd's data: %s", refused.Message)
	}
	return model.Invalid("%s", longSyntaxHint.ReplaceAllString(refused.Message, ""))
}

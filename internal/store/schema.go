package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
)

// Schema describes the views that are meant for users.
func (s *Store) Schema(ctx context.Context) ([]model.SQLView, error) {
	return collect(ctx, s, func(rows driver.Rows) (view model.SQLView, err error) {
		var names, types []string
		err = rows.Scan(&view.Name, &names, &types)
		for i, name := range names {
			view.Columns = append(view.Columns, model.SQLColumn{Name: name, Type: types[i]})
		}
		return view, err
	}, `SELECT table, groupArray(name), groupArray(type) FROM (
			SELECT table, name, type FROM system.columns
			WHERE database = currentDatabase() AND table != 'batch_frames'
				AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View')
			ORDER BY table, position
		) GROUP BY table ORDER BY table SETTINGS max_threads = 1`)
}

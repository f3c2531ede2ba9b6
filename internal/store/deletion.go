package store

import (
	"context"
	"time"
)

// frameTables hold a run's raw data. While a batch's row is left,
// DropExpiredFrames comes back for the run, so those go last.
var frameTables = []string{"stat_rows", "scope_rows", "reading_rows", "overlap_rows", "batch_rows"}

// runTables hold all of a run. A delete that is cut short leaves no batch
// without its stats, and leaves the record, so that it can be asked for again.
var runTables = []string{"batch_rows", "stat_rows", "scope_rows", "reading_rows", "overlap_rows", "attachment_rows", "summary_rows", "run_records"}

// DeleteRun removes a run's frames, summary and record. Its findings are the caller's to withdraw.
func (s *Store) DeleteRun(ctx context.Context, run string) error {
	for _, table := range runTables {
		if err := s.alter(ctx, table, "DELETE FROM {table} WHERE run_id = "+quote(run)); err != nil {
			return err
		}
	}
	return nil
}

// RunsToExpire lists the unpinned, final runs whose newest frames arrived before a time.
func (s *Store) RunsToExpire(ctx context.Context, before time.Time) ([]string, error) {
	w := where{"NOT pinned", "NOT expired", "state != 'live'"}
	w.compare("last_arrived", "<", before)
	return collect(ctx, s, scanOne[string], "SELECT run_id FROM run_records FINAL WHERE "+w.String())
}

// DropExpiredFrames frees the frames of the runs that are marked as expired.
func (s *Store) DropExpiredFrames(ctx context.Context) error {
	const runsAtOnce = 10_000
	for {
		runs, err := collect(ctx, s, scanOne[string], `SELECT DISTINCT run_id FROM batch_rows
			WHERE run_id IN (SELECT run_id FROM run_records FINAL WHERE expired) `+page(runsAtOnce, 0))
		if err != nil || len(runs) == 0 {
			return err
		}
		for _, table := range frameTables {
			// Unlike DELETE FROM, this gives the space back at once.
			statement := "ALTER TABLE {table} DELETE WHERE run_id IN " + quoteList(runs) + " SETTINGS mutations_sync = 2"
			if err := s.alter(ctx, table, statement); err != nil {
				return err
			}
		}
	}
}

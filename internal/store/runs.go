package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

// RunRecord is all that is stored about a run besides its frames and figures.
type RunRecord struct {
	Run model.Run
	// Ended is the wall-clock time of its newest frame.
	Ended time.Time
	// LastArrived is when new frames last came; retention counts from it.
	LastArrived time.Time
	Partition   int
	// Stats holds each stat's one spelling, and what it declared of itself.
	Stats []telemetry.StatInfo
	// Renames apply to every read of those stats.
	Renames alias.Renames
	// Tracking is the owner's own JSON.
	Tracking []byte
	Version  uint64
}

// AliasedStats are the run's stats as reads give them.
func (r RunRecord) AliasedStats() []telemetry.StatInfo { return r.Renames.Describe(r.Stats) }

const runColumns = `run_id, game, build, build_time, branch, commit, build_config, kind, device, machine, hardware,
	scenario, config, target_fps, started, match, role, source, sampled, labels, settings,
	state, frames, missing_frames, duration_s, frame_ms, budget_ms, arrived, updated, pinned, excluded, expired, warnings, silent_since`

// runRow is a run with the fields that are stored in another form.
type runRow struct {
	model.Run
	buildTime, silentSince *time.Time
	hardware               map[string]string
	frameMS                string
}

func runFields(r *runRow) []any {
	return []any{
		&r.ID, &r.Game, &r.Build, &r.buildTime, &r.Branch, &r.Commit, &r.BuildConfig, &r.Kind, &r.Device, &r.Machine, &r.hardware,
		&r.Scenario, &r.Config, &r.TargetFPS, &r.Started, &r.Match, &r.Role, &r.Source, &r.Sampled, &r.Labels, &r.Settings,
		&r.State, &r.Frames, &r.MissingFrames, &r.DurationS, &r.frameMS, &r.BudgetMS, &r.Arrived, &r.Updated, &r.Pinned, &r.Excluded, &r.Expired, &r.Warnings,
		&r.silentSince,
	}
}

const recordColumns = runColumns + ", ended, last_arrived, queue_partition, stat_names, declared, renames, tracking, version"

// PutRuns stores records, each replacing those of its run with a lower version.
func (s *Store) PutRuns(ctx context.Context, records []RunRecord) error {
	rows := make([][]any, len(records))
	for i, record := range records {
		r := runRow{Run: record.Run}
		if !r.BuildTime.IsZero() {
			r.buildTime = &r.BuildTime
		}
		if !r.SilentSince.IsZero() {
			r.silentSince = &r.SilentSince
		}
		names, declared := make([]string, len(record.Stats)), []telemetry.StatInfo{}
		for i, stat := range record.Stats {
			names[i] = stat.Name
			if stat != (telemetry.StatInfo{Name: stat.Name}) {
				declared = append(declared, stat)
			}
		}
		frameMS, err := json.Marshal(r.FrameMS)
		if err != nil {
			return fmt.Errorf("run %s: %w", r.ID, err)
		}
		declaredJSON, err := json.Marshal(declared)
		if err != nil {
			return err
		}
		renames, err := json.Marshal(record.Renames)
		if err != nil {
			return err
		}
		r.frameMS = string(frameMS)
		r.hardware = map[string]string{"cpu": r.Hardware.CPU, "gpu": r.Hardware.GPU, "driver": r.Hardware.Driver, "os": r.Hardware.OS}
		rows[i] = append(rowsOf(runFields, r)[0],
			record.Ended, record.LastArrived, uint8(record.Partition), names, declaredJSON, renames, record.Tracking, record.Version)
	}
	return s.insert(ctx, "run_records", recordColumns, rows)
}

// scanRun reads runColumns, and then any further columns into rest.
func scanRun(rows driver.Rows, rest ...any) (model.Run, error) {
	var r runRow
	if err := rows.Scan(append(runFields(&r), rest...)...); err != nil {
		return r.Run, err
	}
	if r.buildTime != nil {
		r.BuildTime = *r.buildTime
	}
	if r.silentSince != nil {
		r.SilentSince = *r.silentSince
	}
	r.Hardware = telemetry.Hardware{CPU: r.hardware["cpu"], GPU: r.hardware["gpu"], Driver: r.hardware["driver"], OS: r.hardware["os"]}
	r.Warnings = append([]string{}, r.Warnings...)
	err := json.Unmarshal([]byte(r.frameMS), &r.FrameMS)
	return r.Run, err
}

func scanRecord(rows driver.Rows) (record RunRecord, err error) {
	var (
		partition                       uint8
		names                           []string
		declaredJSON, renames, tracking string
		declared                        []telemetry.StatInfo
	)
	record.Run, err = scanRun(rows, &record.Ended, &record.LastArrived, &partition, &names, &declaredJSON, &renames, &tracking, &record.Version)
	if err != nil {
		return record, err
	}
	if err := json.Unmarshal([]byte(declaredJSON), &declared); err != nil {
		return record, err
	}
	// Records from before the column was added have it empty.
	if err := json.Unmarshal([]byte(cmp.Or(renames, "null")), &record.Renames); err != nil {
		return record, err
	}
	record.Partition, record.Tracking = int(partition), []byte(tracking)
	for _, name := range names {
		stat := telemetry.StatInfo{Name: name}
		if len(declared) > 0 && declared[0].Name == name {
			stat, declared = declared[0], declared[1:]
		}
		record.Stats = append(record.Stats, stat)
	}
	return record, nil
}

// runsWhere is the condition on run_records that a filter stands for.
func runsWhere(f model.RunFilter) where {
	var w where
	w.in("run_id", f.ID)
	w.in("game", f.Game)
	w.in("build", orEmpty(f.Build))
	w.in("branch", f.Branch)
	w.in("build_config", f.BuildConfig)
	w.in("kind", f.Kind)
	w.in("role", f.Role)
	w.in("source", f.Source)
	w.in("device", orEmpty(f.Device))
	w.traits(f.Traits)
	w.in("scenario", orEmpty(f.Scenario))
	w.in("config", orEmpty(f.Config))
	w.in("match", f.Match)
	w.in("state", f.State)
	w.compare("if(state = 'live', greatest(ended, now64(3)), ended)", ">=", f.From)
	w.compare("started", "<=", f.To)
	return w
}

// Runs lists runs as stored, newest first. A live run's frame count may lag
// by some seconds, and it has no FrameMS yet; Findings is not counted.
func (s *Store) Runs(ctx context.Context, f model.RunFilter) ([]model.Run, error) {
	const order = " ORDER BY started DESC, run_id "
	condition := runsWhere(f).String()
	if f.Limit > 0 || f.Offset > 0 {
		// Choosing the page first spares reading every run's settings.
		condition = "run_id IN (SELECT run_id FROM run_records FINAL WHERE " + condition + order + page(f.Limit, f.Offset) + ")"
	}
	return collect(ctx, s, func(rows driver.Rows) (model.Run, error) { return scanRun(rows) },
		"SELECT "+runColumns+" FROM run_records FINAL WHERE "+condition+order)
}

// RunRecords returns the records of those of the runs that exist.
func (s *Store) RunRecords(ctx context.Context, ids []string) ([]RunRecord, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	// Most that are asked for are new, which one column tells at a quarter of the cost.
	known, err := collect(ctx, s, scanOne[string], "SELECT run_id FROM run_records WHERE run_id IN "+quoteList(ids)+oneThread+", optimize_move_to_prewhere = 0")
	if err != nil || len(known) == 0 {
		return nil, err
	}
	return s.records(ctx, "run_id IN "+quoteList(known))
}

// RunRecord returns one run's record, or a model.KindNotFound error.
func (s *Store) RunRecord(ctx context.Context, id string) (RunRecord, error) {
	records, err := s.records(ctx, "run_id = "+quote(id))
	if err != nil {
		return RunRecord{}, err
	}
	if len(records) == 0 {
		return RunRecord{}, model.NotFound("there is no run %.80q; `telemd runs` lists them", id)
	}
	return records[0], nil
}

// LiveRunRecords returns the live runs of one partition of the queue.
func (s *Store) LiveRunRecords(ctx context.Context, partition int) ([]RunRecord, error) {
	return s.records(ctx, fmt.Sprintf("run_id IN (SELECT run_id FROM run_records FINAL WHERE state = 'live' AND queue_partition = %d)", partition))
}

func (s *Store) records(ctx context.Context, condition string) ([]RunRecord, error) {
	return collect(ctx, s, scanRecord, "SELECT "+recordColumns+" FROM run_records FINAL WHERE "+condition)
}

// StatNames returns the distinct stat names, in lower case, of a game's runs that still have their frames.
func (s *Store) StatNames(ctx context.Context, game string) ([]string, error) {
	return collect(ctx, s, scanOne[string],
		"SELECT DISTINCT lowerUTF8(arrayJoin(stat_names)) FROM run_records FINAL WHERE NOT expired AND game = "+quote(game))
}

// CountRuns returns how many runs there are, and how many of them are live.
func (s *Store) CountRuns(ctx context.Context) (all, live uint64, err error) {
	err = s.conn.QueryRow(ctx, "SELECT count(), countIf(state = 'live') FROM run_records FINAL").Scan(&all, &live)
	return all, live, err
}

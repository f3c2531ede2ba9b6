-- The views that docs/sql.md describes. Their columns are only ever added to.

CREATE OR REPLACE VIEW runs AS
SELECT run_id, run_id AS id, game, build, build_time, branch, commit, build_config, kind, device, machine, hardware,
    scenario, config, target_fps, started, match, role, source, sampled, labels, settings,
    state, frames, missing_frames, duration_s, ended, budget_ms, arrived, pinned, excluded, expired, warnings
FROM run_records FINAL;

-- Not for users: each batch with an array of everything that is known per frame.
-- The views below each repeat two joins, since ClickHouse 26.7 confuses the
-- columns of a view that joins when that view is itself joined.
CREATE OR REPLACE VIEW batch_frames AS
SELECT run_id, first_frame, frames, frame_ms AS frame_ms_at,
    range(first_frame, first_frame + frames) AS frame_at,
    if(empty(time_ms),
        arrayCumSum(arrayPushFront(CAST(arrayPopBack(frame_ms), 'Array(Float64)'), start_ms)),
        time_ms) AS time_ms_at,
    arrayMap(f -> arrayLast((n, since) -> since <= f, zones, zones_since), frame_at) AS zone_at,
    arrayMap(f -> arrayLast((n, since) -> since <= f, phases, phases_since), frame_at) AS phase_at,
    event_frame, event_kind, event_name, event_entity, event_attrs
FROM (
    SELECT run_id, first_frame, frames, start_ms, frame_ms, time_ms,
        event_frame, event_kind, event_name, event_entity, event_attrs,
        arrayPushFront(arrayFilter((n, k) -> k = 'zone', event_name, event_kind), CAST(zone, 'String')) AS zones,
        arrayPushFront(arrayFilter((f, k) -> k = 'zone', event_frame, event_kind), 0) AS zones_since,
        arrayMap(n -> if(n = '', 'play', n),
            arrayPushFront(arrayFilter((n, k) -> k = 'phase', event_name, event_kind), CAST(phase, 'String'))) AS phases,
        arrayPushFront(arrayFilter((f, k) -> k = 'phase', event_frame, event_kind), 0) AS phases_since
    FROM batch_rows FINAL
);

CREATE OR REPLACE VIEW frames AS
SELECT run_id, frame, addMicroseconds(started, toInt64(round(time_ms * 1000))) AS time, time_ms, zone, phase, frame_ms
FROM (
    SELECT b.run_id AS run_id, r.started AS started, b.first_frame + o.repeated AS first_own_frame,
        frame_at, time_ms_at, zone_at, phase_at, frame_ms_at
    FROM batch_frames AS b
    LEFT JOIN (SELECT run_id, started FROM run_records FINAL) AS r ON b.run_id = r.run_id
    LEFT JOIN (SELECT run_id, first_frame, repeated FROM overlap_rows FINAL) AS o
        ON b.run_id = o.run_id AND b.first_frame = o.first_frame
)
ARRAY JOIN frame_at AS frame, time_ms_at AS time_ms, zone_at AS zone, phase_at AS phase, frame_ms_at AS frame_ms
WHERE frame >= first_own_frame;

CREATE OR REPLACE VIEW stats AS
SELECT run_id, frame, addMicroseconds(started, toInt64(round(time_ms * 1000))) AS time, time_ms, zone, phase, name, value
FROM (
    SELECT b.run_id AS run_id, r.started AS started, b.first_frame + o.repeated AS first_own_frame,
        frame_at, time_ms_at, zone_at, phase_at, s.name AS name, arrayResize(s.values, b.frames, toFloat32(nan)) AS value_at
    FROM (SELECT run_id, name, first_frame, values FROM stat_rows FINAL) AS s
    INNER JOIN batch_frames AS b ON s.run_id = b.run_id AND s.first_frame = b.first_frame
    LEFT JOIN (SELECT run_id, started FROM run_records FINAL) AS r ON b.run_id = r.run_id
    LEFT JOIN (SELECT run_id, first_frame, repeated FROM overlap_rows FINAL) AS o
        ON b.run_id = o.run_id AND b.first_frame = o.first_frame
)
ARRAY JOIN frame_at AS frame, time_ms_at AS time_ms, zone_at AS zone, phase_at AS phase, value_at AS value
WHERE frame >= first_own_frame AND NOT isNaN(value);

CREATE OR REPLACE VIEW events AS
SELECT run_id, frame, addMicroseconds(started, toInt64(round(time_ms * 1000))) AS time, time_ms, kind, name, entity, attrs
FROM (
    SELECT b.run_id AS run_id, r.started AS started, b.first_frame + o.repeated AS first_own_frame,
        arrayMap(f -> time_ms_at[f - b.first_frame + 1], event_frame) AS event_time_ms,
        event_frame, event_kind, event_name, event_entity, event_attrs
    FROM batch_frames AS b
    LEFT JOIN (SELECT run_id, started FROM run_records FINAL) AS r ON b.run_id = r.run_id
    LEFT JOIN (SELECT run_id, first_frame, repeated FROM overlap_rows FINAL) AS o
        ON b.run_id = o.run_id AND b.first_frame = o.first_frame
)
ARRAY JOIN event_frame AS frame, event_time_ms AS time_ms, event_kind AS kind, event_name AS name,
    event_entity AS entity, event_attrs AS attrs
WHERE frame >= first_own_frame;

CREATE OR REPLACE VIEW summaries AS
SELECT run_id, zone, name, unit, count, mean, min, p50, p95, p99, max, method
FROM summary_rows FINAL
ARRAY JOIN stat_zone AS zone, stat_name AS name, stat_unit AS unit, stat_count AS count, stat_mean AS mean,
    stat_min AS min, stat_p50 AS p50, stat_p95 AS p95, stat_p99 AS p99, stat_max AS max;

CREATE OR REPLACE VIEW findings AS
SELECT finding_id, problem_id, run_id, game, build, device, rule, subject, zone, severity, state, title,
    JSONExtractString(body, 'detail') AS detail,
    JSONExtractString(body, 'advice') AS advice,
    JSONExtractUInt(body, 'first_frame') AS first_frame,
    JSONExtractUInt(body, 'last_frame') AS last_frame,
    JSONExtract(body, 'causes', 'Array(Tuple(name String, ms Float64, kind String))') AS causes,
    time, end_time
FROM finding_rows FINAL;

CREATE OR REPLACE VIEW ingest AS
SELECT time, daemon, seconds, batches, frames, bytes, refused, live_runs, lag_seconds
FROM ingest_rows;

CREATE OR REPLACE VIEW refusals AS
SELECT time, subject, reason, count
FROM refusal_rows;

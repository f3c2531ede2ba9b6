-- One row for each frame that has scopes, written before its batch's own row. A row counts only
-- while the batch at first_frame has its digest, so a corrected batch leaves no scopes behind.
CREATE TABLE IF NOT EXISTS scope_rows (
    run_id String,
    run_day Date,
    frame UInt64 CODEC(Delta, ZSTD(1)),
    first_frame UInt64 CODEC(Delta, ZSTD(1)),
    frames UInt32 CODEC(ZSTD(1)),
    digest UInt64 CODEC(ZSTD(1)),
    scope_count UInt32 CODEC(ZSTD(1)),
    scope_thread Array(LowCardinality(String)) CODEC(ZSTD(1)),
    scope_name Array(LowCardinality(String)) CODEC(ZSTD(1)),
    scope_subject Array(LowCardinality(String)) CODEC(ZSTD(1)),
    scope_depth Array(UInt16) CODEC(ZSTD(1)),
    scope_start_ms Array(Float32) CODEC(ZSTD(1)),
    scope_ms Array(Float32) CODEC(ZSTD(1)),
    scope_self_ms Array(Float32) CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(frames)
PARTITION BY toMonday(run_day)
ORDER BY (run_id, frame, first_frame)
SETTINGS index_granularity = 256, index_granularity_bytes = 1048576;

CREATE OR REPLACE VIEW scopes AS
SELECT run_id, frame, CAST(thread_at, 'String') AS thread, CAST(name_at, 'String') AS name, CAST(subject_at, 'String') AS subject,
    depth, start_ms, ms, self_ms
FROM (
    SELECT s.run_id AS run_id, s.frame AS frame, s.first_frame + o.repeated AS first_own_frame,
        scope_thread, scope_name, scope_subject, scope_depth, scope_start_ms, scope_ms, scope_self_ms
    FROM (SELECT * FROM scope_rows FINAL) AS s
    INNER JOIN (SELECT run_id, first_frame, digest FROM batch_rows FINAL) AS b
        ON s.run_id = b.run_id AND s.first_frame = b.first_frame AND s.digest = b.digest
    LEFT JOIN (SELECT run_id, first_frame, repeated FROM overlap_rows FINAL) AS o
        ON s.run_id = o.run_id AND s.first_frame = o.first_frame
)
ARRAY JOIN scope_thread AS thread_at, scope_name AS name_at, scope_subject AS subject_at,
    scope_depth AS depth, scope_start_ms AS start_ms, scope_ms AS ms, scope_self_ms AS self_ms
WHERE frame >= first_own_frame;

-- Culprits are counted over runs without reading every finding's body.
ALTER TABLE finding_rows ADD COLUMN IF NOT EXISTS culprits String DEFAULT JSONExtractRaw(body, 'culprits');

CREATE OR REPLACE VIEW culprits AS
SELECT finding_id, run_id, game, build, device, zone, time, end_time,
    culprit.1 AS name, culprit.2 AS thread, culprit.3 AS path, culprit.4 AS subject, culprit.5 AS category,
    culprit.6 AS hitches, culprit.7 AS total_ms, culprit.8 AS worst_ms, culprit.9 AS worst_frame
FROM (
    SELECT finding_id, run_id, game, build, device, zone, time, end_time,
        JSONExtract(culprits, 'Array(Tuple(name String, thread String, path String, subject String, category String,
            hitches UInt64, total_ms Float64, worst_ms Float64, worst_frame UInt64))') AS culprit_list
    FROM finding_rows FINAL
    WHERE culprits != '' AND state != 'withdrawn'
)
ARRAY JOIN culprit_list AS culprit;

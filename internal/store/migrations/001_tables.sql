-- A table's first column is its sharding key in a cluster.

-- One row for each run, written only by the daemon that owns the run.
CREATE TABLE IF NOT EXISTS run_records (
    run_id String,
    game LowCardinality(String),
    build String,
    build_time Nullable(DateTime64(3, 'UTC')),
    branch LowCardinality(String),
    commit String,
    build_config LowCardinality(String),
    kind LowCardinality(String),
    device LowCardinality(String),
    machine String,
    hardware Map(String, String),
    scenario LowCardinality(String),
    config LowCardinality(String),
    target_fps Float64,
    started DateTime64(3, 'UTC'),
    match String,
    role LowCardinality(String),
    source LowCardinality(String),
    sampled Bool,
    labels Map(String, String),
    settings Map(String, String),
    state LowCardinality(String),
    frames UInt64,
    missing_frames UInt64,
    duration_s Float64,
    ended DateTime64(3, 'UTC'),
    frame_ms String COMMENT 'JSON: the distribution over play, once final',
    budget_ms Float64,
    arrived DateTime64(3, 'UTC'),
    last_arrived DateTime64(3, 'UTC'),
    updated DateTime64(6, 'UTC'),
    pinned Bool,
    excluded Bool,
    expired Bool,
    warnings Array(String),
    queue_partition UInt8,
    stat_names Array(String),
    declared String COMMENT 'JSON: what stats declared of themselves',
    tracking String COMMENT 'JSON: what the next owner needs to go on merging batches' CODEC(ZSTD(1)),
    version UInt64
) ENGINE = ReplacingMergeTree(version)
ORDER BY run_id
SETTINGS index_granularity = 256;

-- A batch's own row is written after its stats, and so marks it as whole.
-- Of two rows at one key the longer stays. run_day is the day of the run's
-- first batch, so a batch's partition follows from its run alone.
CREATE TABLE IF NOT EXISTS batch_rows (
    run_id String,
    run_day Date,
    first_frame UInt64 CODEC(Delta, ZSTD(1)),
    frames UInt32 CODEC(ZSTD(1)),
    digest UInt64 CODEC(NONE),
    start_ms Float64,
    zone LowCardinality(String),
    phase LowCardinality(String),
    frame_ms Array(Float32) CODEC(ZSTD(1)),
    time_ms Array(Float64) CODEC(ZSTD(1)),
    event_frame Array(UInt64) CODEC(ZSTD(1)),
    event_kind Array(String) CODEC(ZSTD(1)),
    event_name Array(String) CODEC(ZSTD(1)),
    event_entity Array(UInt64) CODEC(ZSTD(1)),
    event_attrs Array(Map(String, String)) CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(frames)
PARTITION BY toMonday(run_day)
ORDER BY (run_id, first_frame)
SETTINGS index_granularity = 512, merge_selector_base = 8, enable_vertical_merge_algorithm = 0;

-- Merges rewrite fresh values several times, so those get the default, fast
-- codec. Once a run is two days old they are packed tightly. On blocks of this
-- size level 3 matches single values, and so packs better than level 4.
-- Plain strings merge faster than LowCardinality ones, and sorted they pack as well.
-- run_id has the same type in batch_rows, or a filter on it would not cross their join.
-- A granule is read whole, so its bytes are bounded for the long batches of imports.
CREATE TABLE IF NOT EXISTS stat_rows (
    run_id String,
    run_day Date,
    name String,
    first_frame UInt64 CODEC(Delta, Default),
    frames UInt32,
    values Array(Float32)
) ENGINE = ReplacingMergeTree(frames)
PARTITION BY toMonday(run_day)
ORDER BY (run_id, name, first_frame)
TTL run_day + INTERVAL 2 DAY RECOMPRESS CODEC(ZSTD(3))
SETTINGS index_granularity = 1024, index_granularity_bytes = 327680, merge_selector_base = 8, enable_vertical_merge_algorithm = 0,
    ratio_of_defaults_for_sparse_serialization = 1;

-- How many leading frames of a batch an earlier batch also holds. The views
-- leave those out.
CREATE TABLE IF NOT EXISTS overlap_rows (
    run_id String,
    first_frame UInt64,
    repeated UInt32
) ENGINE = ReplacingMergeTree(repeated)
ORDER BY (run_id, first_frame);

-- One row for each run, so that a new summary replaces the old one whole.
CREATE TABLE IF NOT EXISTS summary_rows (
    run_id String,
    method UInt16,
    head String COMMENT 'JSON: the summary without its stats' CODEC(ZSTD(1)),
    stat_zone Array(String),
    stat_name Array(String),
    stat_unit Array(String),
    stat_better Array(String),
    stat_parent Array(String),
    stat_count Array(UInt64),
    stat_mean Array(Float64),
    stat_min Array(Float64),
    stat_p50 Array(Float64),
    stat_p95 Array(Float64),
    stat_p99 Array(Float64),
    stat_max Array(Float64)
) ENGINE = ReplacingMergeTree
ORDER BY run_id
SETTINGS index_granularity = 8, min_compress_block_size = 16384;

CREATE TABLE IF NOT EXISTS finding_rows (
    finding_id String,
    problem_id String,
    run_id String,
    game LowCardinality(String),
    build String,
    device LowCardinality(String),
    rule LowCardinality(String),
    subject String,
    zone String,
    severity LowCardinality(String),
    state LowCardinality(String),
    title String,
    time DateTime64(3, 'UTC'),
    end_time DateTime64(3, 'UTC'),
    updated DateTime64(6, 'UTC'),
    body String COMMENT 'JSON: the whole finding' CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY finding_id
SETTINGS index_granularity = 256;

CREATE TABLE IF NOT EXISTS refusal_rows (
    subject String,
    time DateTime64(3, 'UTC'),
    reason String,
    count UInt64
) ENGINE = MergeTree
ORDER BY time
TTL toDateTime(time) + INTERVAL 30 DAY;

-- What one daemon stored in the seconds before time.
CREATE TABLE IF NOT EXISTS ingest_rows (
    daemon LowCardinality(String),
    time DateTime64(3, 'UTC'),
    seconds Float64,
    batches UInt64,
    frames UInt64,
    bytes UInt64,
    refused UInt64,
    live_runs UInt64,
    lag_seconds Float64
) ENGINE = MergeTree
ORDER BY time
TTL toDateTime(time) + INTERVAL 30 DAY;

-- The pictures that maps are drawn over. One that is taken away leaves a row with no content.
CREATE TABLE IF NOT EXISTS level_rows (
    game LowCardinality(String),
    scenario String,
    zone String,
    min_x Float64,
    min_y Float64,
    max_x Float64,
    max_y Float64,
    y_down Bool,
    media_type LowCardinality(String),
    width UInt32,
    height UInt32,
    added DateTime64(3, 'UTC'),
    content String
) ENGINE = ReplacingMergeTree
ORDER BY (game, scenario, zone)
SETTINGS index_granularity = 1, merge_max_block_size = 4;

CREATE OR REPLACE VIEW loads AS
SELECT run_id, one.zone AS zone, one.first_frame AS first_frame, one.frames AS frames, one.start_ms AS time_ms,
    one.seconds AS load_s, one.worst_ms AS worst_ms, one.partial AS partial
FROM summary_rows FINAL
ARRAY JOIN JSONExtract(head, 'loads',
    'Array(Tuple(zone String, first_frame UInt64, frames UInt64, start_ms Float64, seconds Float64, worst_ms Float64, partial Bool))') AS one;

-- The runs that have loads, but were analysed before loads were measured.
CREATE OR REPLACE VIEW unmeasured_loads AS
SELECT run_id, JSONExtractUInt(head, 'left_out', 'loading') AS frames
FROM summary_rows FINAL
WHERE method < 3 AND frames > 0;

-- Screenshots and ProfileGPU dumps. Granules of one row keep a read from unpacking its neighbours.
CREATE TABLE IF NOT EXISTS attachment_rows (
    run_id String,
    attachment_id String,
    zone String,
    name String,
    kind LowCardinality(String),
    media_type LowCardinality(String),
    size UInt64,
    added DateTime64(3, 'UTC'),
    content String
) ENGINE = ReplacingMergeTree(added)
ORDER BY (run_id, attachment_id)
SETTINGS index_granularity = 1, merge_max_block_size = 4;

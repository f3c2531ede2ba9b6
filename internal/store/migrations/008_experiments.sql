-- A/B tests, bisects and tunes. The command line sends the whole record after each run.
CREATE TABLE IF NOT EXISTS experiment_rows (
    experiment_id String,
    kind LowCardinality(String),
    game LowCardinality(String),
    state LowCardinality(String),
    finding_id String,
    updated DateTime64(6, 'UTC'),
    summary String COMMENT 'JSON: what lists show' CODEC(ZSTD(1)),
    body String COMMENT 'JSON: the whole record' CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(updated)
ORDER BY experiment_id
SETTINGS index_granularity = 64;

CREATE OR REPLACE VIEW experiments AS
SELECT experiment_id, kind, game, JSONExtractString(summary, 'title') AS title, JSONExtractString(summary, 'metric') AS metric,
    JSONExtractString(summary, 'zone') AS zone, state, JSONExtractString(summary, 'verdict') AS verdict,
    JSONExtractString(summary, 'headline') AS headline, JSONExtractString(summary, 'culprit') AS culprit, finding_id,
    JSONExtractUInt(summary, 'played') AS runs, updated
FROM experiment_rows FINAL;

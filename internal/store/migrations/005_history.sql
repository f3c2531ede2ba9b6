-- Which shift each regression finding stands for, so that it keeps its id.
CREATE TABLE IF NOT EXISTS shift_rows (
    game LowCardinality(String),
    finding_id String,
    body String COMMENT 'JSON: the shift as last found' CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY (game, finding_id);

-- The gate's verdict on each build, so that a list need not judge them again.
CREATE TABLE IF NOT EXISTS build_rows (
    game LowCardinality(String),
    branch LowCardinality(String),
    build String,
    commit String,
    time DateTime64(3, 'UTC'),
    runs UInt32 COMMENT '0 once the build has none left',
    verdict LowCardinality(String),
    headline String,
    deck LowCardinality(String),
    regressions UInt32,
    evidence String COMMENT 'a hash of what the verdict rests on'
) ENGINE = ReplacingMergeTree
ORDER BY (game, branch, build);

-- A series, or one zone of it, that builds may lack unless it reports again after the time through.
CREATE TABLE IF NOT EXISTS retirement_rows (
    game LowCardinality(String),
    series_id String,
    zone String,
    through DateTime64(3, 'UTC'),
    retired Bool
) ENGINE = ReplacingMergeTree
ORDER BY (game, series_id, zone);

CREATE OR REPLACE VIEW builds AS
SELECT game, branch, build, commit, time, runs, verdict, headline, deck, regressions
FROM build_rows FINAL
WHERE runs > 0;

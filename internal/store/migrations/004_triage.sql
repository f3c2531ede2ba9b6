-- What people have said about problems. Rows are only ever added.
CREATE TABLE IF NOT EXISTS triage_rows (
    problem_id String,
    time DateTime64(6, 'UTC'),
    shifts Array(String),
    status LowCardinality(String),
    owner Nullable(String),
    note String,
    fixed_in String,
    last_build String,
    author String
) ENGINE = MergeTree
ORDER BY (problem_id, time);

CREATE TABLE IF NOT EXISTS silence_rows (
    silence_id String,
    problem_id String,
    game String,
    rule String,
    device String,
    zone String,
    created DateTime64(3, 'UTC'),
    until DateTime64(3, 'UTC'),
    note String,
    author String
) ENGINE = ReplacingMergeTree
ORDER BY silence_id;

-- One row for each route, so that what is firing and what is still to be sent change together.
CREATE TABLE IF NOT EXISTS alert_rows (
    route String,
    state String COMMENT 'JSON' CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY route;

CREATE OR REPLACE VIEW triage AS
SELECT problem_id, time, status, shifts, owner, note, fixed_in, author
FROM triage_rows;

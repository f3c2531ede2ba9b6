-- What each branch's findings and verdicts were last drawn from, so that a new leader need not draw them again.
CREATE TABLE IF NOT EXISTS branch_rows (
    game LowCardinality(String),
    branch String,
    inputs String COMMENT 'a hash of its runs, triage and retirements; empty while work remains',
    method String COMMENT 'a hash of the config and the version'
) ENGINE = ReplacingMergeTree
ORDER BY (game, branch);

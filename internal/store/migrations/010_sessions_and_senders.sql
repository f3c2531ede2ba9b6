-- Browsers' sessions that were ended. Each is kept until it would have expired anyway.
CREATE TABLE IF NOT EXISTS sign_out_rows (
    session_hash String,
    time DateTime('UTC') DEFAULT now()
) ENGINE = ReplacingMergeTree
ORDER BY session_hash
TTL time + INTERVAL 32 DAY;

ALTER TABLE run_records ADD COLUMN IF NOT EXISTS silent_since Nullable(DateTime64(3, 'UTC'));

ALTER TABLE refusal_rows ADD COLUMN IF NOT EXISTS sender String;

CREATE OR REPLACE VIEW refusals AS
SELECT time, subject, reason, count, sender
FROM refusal_rows;

-- Problems are grouped by their causes, without reading every finding's body.
ALTER TABLE finding_rows ADD COLUMN IF NOT EXISTS caused_by String DEFAULT JSONExtractString(body, 'caused_by');

ALTER TABLE finding_rows ADD COLUMN IF NOT EXISTS top_cause String DEFAULT JSONExtractString(body, 'causes', 1, 'name');

ALTER TABLE silence_rows ADD COLUMN IF NOT EXISTS all_zones Bool DEFAULT false;

CREATE OR REPLACE VIEW findings AS
SELECT finding_id, problem_id, run_id, game, build, device, rule, subject, zone, severity, state, title,
    JSONExtractString(body, 'detail') AS detail,
    JSONExtractString(body, 'advice') AS advice,
    JSONExtractUInt(body, 'first_frame') AS first_frame,
    JSONExtractUInt(body, 'last_frame') AS last_frame,
    JSONExtract(body, 'causes', 'Array(Tuple(name String, ms Float64, kind String))') AS causes,
    time, end_time, caused_by
FROM finding_rows FINAL;

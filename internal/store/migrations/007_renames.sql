-- The aliases that a run was last analysed under, where it was stored without them.
ALTER TABLE run_records ADD COLUMN IF NOT EXISTS renames String COMMENT 'JSON: by stored name, the new name and scale of a stat';

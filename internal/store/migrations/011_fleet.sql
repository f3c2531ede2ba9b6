-- A fleet adds up the hitches and histograms of thousands of runs, without reading every summary's head.
ALTER TABLE summary_rows ADD COLUMN IF NOT EXISTS hitches UInt32
    DEFAULT JSONExtractUInt(head, 'zones', 1, 'metrics', 'pacing', 'hitches');

ALTER TABLE summary_rows ADD COLUMN IF NOT EXISTS paced_seconds Float64
    DEFAULT if(JSONHas(head, 'zones', 1, 'metrics', 'pacing'), JSONExtractFloat(head, 'zones', 1, 'seconds'), 0);

ALTER TABLE summary_rows ADD COLUMN IF NOT EXISTS bin_ms Array(Float32)
    DEFAULT arrayMap(bin -> bin.1, JSONExtract(head, 'zones', 1, 'histogram', 'Array(Tuple(from_ms Float64, count UInt32))'));

ALTER TABLE summary_rows ADD COLUMN IF NOT EXISTS bin_frames Array(UInt32)
    DEFAULT arrayMap(bin -> bin.2, JSONExtract(head, 'zones', 1, 'histogram', 'Array(Tuple(from_ms Float64, count UInt32))'));

-- A sampler's readings: one row for each stat and second of a run's clock.
CREATE TABLE IF NOT EXISTS reading_rows (
    run_id String,
    name String,
    second UInt32 CODEC(Delta, ZSTD(1)),
    value Float32 CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree
ORDER BY (run_id, name, second);

-- The first part is as it was. In the second, each frame takes the readings of the second in which it starts.
CREATE OR REPLACE VIEW stats AS
SELECT run_id, frame, addMicroseconds(started, toInt64(round(time_ms * 1000))) AS time, time_ms, zone, phase, name, value
FROM (
    WITH reinterpretAsInt32(s.words[1]) AS lowest, toUInt64(bitAnd(s.words[2], 255)) AS width, bitAnd(bitShiftRight(s.words[2], 8), 255) AS scale,
        bitShiftLeft(toUInt64(1), width) - 1 AS mask, if(bitTest(s.words[2], 16), mask, -1) AS absent,
        1 / intExp10(greatest(scale, 1) - 1) AS unit, greatest(width, 1) AS step, arraySlice(s.words, 3) AS body,
        arrayFlatten(arrayMap(
            (word, next, bit) -> arrayMap(shift -> bitAnd(bitShiftRight(word + toUInt64(next) * 4294967296, shift), mask),
                range(toUInt8(step - 1 - (bit + step - 1) % step), toUInt8(32), toUInt8(step))),
            body, arrayResize(arraySlice(s.words, 4), length(body)), range(0, 32 * length(body), 32))) AS codes,
        arrayMap(
            code -> multiIf(code = absent, toFloat32(nan), scale = 0, reinterpretAsFloat32(toUInt32(lowest + code)), toFloat32((lowest + code) * unit)),
            arrayResize(codes, if(empty(s.words), 0, s.frames))) AS unpacked
    SELECT b.run_id AS run_id, r.started AS started, b.first_frame + o.repeated AS first_own_frame,
        frame_at, time_ms_at, zone_at, phase_at, s.stat AS name, arrayResize(arrayConcat(s.values, unpacked), b.frames, toFloat32(nan)) AS value_at
    FROM (
        SELECT run_id, stat, first_frame, frames, values, words
        FROM (SELECT run_id, first_frame, frames, values, packed, if(empty(packed), [name], stat_names) AS names FROM stat_rows FINAL)
        ARRAY JOIN names AS stat, arrayResize(packed, length(names)) AS words
    ) AS s
    INNER JOIN batch_frames AS b ON s.run_id = b.run_id AND s.first_frame = b.first_frame
    LEFT JOIN (SELECT run_id, started FROM run_records FINAL) AS r ON b.run_id = r.run_id
    LEFT JOIN (SELECT run_id, first_frame, repeated FROM overlap_rows FINAL) AS o
        ON b.run_id = o.run_id AND b.first_frame = o.first_frame
)
ARRAY JOIN frame_at AS frame, time_ms_at AS time_ms, zone_at AS zone, phase_at AS phase, value_at AS value
WHERE frame >= first_own_frame AND NOT isNaN(value)
UNION ALL
SELECT f.run_id AS run_id, f.frame AS frame, addMicroseconds(r.started, toInt64(round(f.time_ms * 1000))) AS time, f.time_ms AS time_ms,
    f.zone AS zone, f.phase AS phase, g.name AS name, g.value AS value
FROM (
    SELECT run_id, first_frame, frame, time_ms, zone, phase, toUInt32(time_ms / 1000) AS second
    FROM batch_frames
    ARRAY JOIN frame_at AS frame, time_ms_at AS time_ms, zone_at AS zone, phase_at AS phase
) AS f
INNER JOIN (SELECT run_id, name, second, value FROM reading_rows FINAL) AS g ON f.run_id = g.run_id AND f.second = g.second
LEFT JOIN (SELECT run_id, started FROM run_records FINAL) AS r ON f.run_id = r.run_id
LEFT JOIN (SELECT run_id, first_frame, repeated FROM overlap_rows FINAL) AS o
    ON f.run_id = o.run_id AND f.first_frame = o.first_frame
WHERE f.frame >= f.first_frame + o.repeated;

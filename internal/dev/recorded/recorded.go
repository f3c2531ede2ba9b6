// Package recorded reads a folder of a real game's nights: truth.json, and
// for each build a <build>.jsonl.gz with one batch to a line.
package recorded

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/telemd/telemd/telemetry"
)

// Nights returns the entries of truth.json, with the keys that a scorer wants.
func Nights[Night any](dir string) (nights []Night, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "truth.json"))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &nights); err != nil {
		return nil, fmt.Errorf("truth.json: %w", err)
	}
	return nights, nil
}

// EachBatch yields a build's batches, one run after another.
func EachBatch(dir, build string, each func(*telemetry.Batch) error) error {
	packed, err := os.ReadFile(filepath.Join(dir, build+".jsonl.gz"))
	if err != nil {
		return err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(unpacked)
	lines.Buffer(nil, telemetry.MaxBatchBytes)
	for lines.Scan() {
		batch, err := telemetry.Decode(lines.Bytes())
		if err == nil {
			err = each(batch)
		}
		if err != nil {
			return err
		}
	}
	return lines.Err()
}

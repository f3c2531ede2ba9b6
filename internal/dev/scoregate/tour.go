package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

// throughFolder saves a tour as an Unreal CSV for each room, and imports the folder.
func throughFolder(ctx context.Context, tour *analysis.Recording) (_ analysis.Recording, err error) {
	dir, err := os.MkdirTemp("", "scoregate")
	if err != nil {
		return analysis.Recording{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	header, columns := "EVENTS,FrameTime", [][]float32{tour.FrameMS}
	for _, stat := range tour.Stats {
		name := map[string]string{"game_ms": "GameThreadTime", "render_ms": "RenderThreadTime", "gpu_ms": "GPUTime"}[stat.Name]
		if pass, ok := strings.CutPrefix(stat.Name, "gpu/"); ok {
			name = "GPU/" + pass
		}
		if name != "" {
			header, columns = header+","+name, append(columns, stat.Values)
		}
	}
	for _, span := range tour.Spans {
		if span.Phase != telemetry.PhasePlay {
			continue
		}
		text := bytes.NewBufferString(header)
		for frame := span.From; frame < span.To; frame++ {
			text.WriteByte('\n')
			for _, column := range columns {
				fmt.Fprintf(text, ",%.4f", column[frame])
			}
		}
		if err := os.WriteFile(filepath.Join(dir, span.Zone+".csv"), append(text.Bytes(), '\n'), 0o600); err != nil {
			return analysis.Recording{}, err
		}
	}
	loaded, _, err := capture.Load(ctx, dir, capture.Options{PathPattern: "{zone}.csv"})
	if err != nil {
		return analysis.Recording{}, err
	}
	return loaded[0].Recording, nil
}

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/dev/simcapture"
	"github.com/telemd/telemd/telemetry"
)

// throughFolder saves a tour as an Unreal CSV for each room, and imports the folder.
func throughFolder(ctx context.Context, tour *analysis.Recording) (_ analysis.Recording, err error) {
	dir, err := os.MkdirTemp("", "scoregate")
	if err != nil {
		return analysis.Recording{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	for _, span := range tour.Spans {
		if span.Phase != telemetry.PhasePlay {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, span.Zone+".csv"), simcapture.UnrealCSV(tour, span.From, span.To), 0o600); err != nil {
			return analysis.Recording{}, err
		}
	}
	loaded, _, err := capture.Load(ctx, dir, capture.Options{PathPattern: "{zone}.csv"})
	if err != nil {
		return analysis.Recording{}, err
	}
	return loaded[0].Recording, nil
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/report"
)

type compareCmd struct {
	serverFlags
	verdictFlags
	A    string `arg:"" help:"The side to compare with: a file, a folder, an archive, a run's id, a build, or a selection such as build=cl-4182,config=low-water."`
	B    string `arg:"" help:"The side to judge, named likewise."`
	Game string `help:"The game, if several have such builds."`

	PathPattern      string        `group:"Files" placeholder:"PATTERN" help:"Label a folder's files by their paths, as in '{config}/{zone}.csv'."`
	Skip             time.Duration `group:"Files" placeholder:"DURATION" help:"Leave out the start of each file, such as 10s."`
	frameColumnFlags `embed:"" group:"Files"`
	Process          string `group:"Files" help:"The process to read, by name or id, from files that hold several."`
}

func (c *compareCmd) Run(e *env) error {
	opts := report.Options{Differences: true}
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	if exists(c.A) && exists(c.B) {
		a, err := c.load(e, c.A)
		if err != nil {
			return err
		}
		b, err := c.load(e, c.B)
		if err != nil {
			return err
		}
		verdict := judge.Compare(a, b, judge.Config{})
		// Most captures do not name their game.
		verdict.Game = c.Game
		return c.deliver(e, verdict, opts)
	}
	for _, sides := range [][2]string{{c.A, c.B}, {c.B, c.A}} {
		isCapture := slices.Contains([]string{".csv", ".json", ".gz", ".log", ".hml", ".zip", ".tgz", ".tar"}, strings.ToLower(filepath.Ext(sides[0])))
		if !exists(sides[0]) && !strings.Contains(sides[0], "=") && (isCapture || exists(sides[1])) {
			return fmt.Errorf("there is no file or folder %s; to compare a capture with stored runs, import it first, and name a build as build=B", sides[0])
		}
	}
	daemon, err := c.ProvideClient()
	if err != nil {
		return err
	}
	verdict, err := client.Get[api.Verdict](e.ctx, daemon, "/compare", api.CompareRequest{A: c.A, B: c.B, Game: c.Game})
	if err != nil {
		return err
	}
	return c.deliver(e, verdict, opts)
}

func (c *compareCmd) load(e *env, path string) (judge.Side, error) {
	spareMemoryFor(path)
	loaded, notes, err := capture.Load(e.ctx, path, capture.Options{
		PathPattern: c.PathPattern, Skip: c.Skip, Process: c.Process, FrameColumn: c.FrameColumn, Unit: c.Unit, FrameScope: c.FrameScope,
	})
	side := judge.Side{Name: path}
	for _, file := range loaded {
		for _, warning := range file.Warnings {
			notes = append(notes, file.Files[0]+": "+warning)
		}
		side.Runs = append(side.Runs, judge.Run{
			Record: model.Run{Run: file.Run, State: model.RunEnded}, Summary: file.Summarize(analysis.SummaryOptions{Sampled: file.Run.Sampled}),
			Scoped: file.Scoped, Hitches: file.HitchFindings,
		})
	}
	for _, note := range notes {
		e.warn("%s", note)
	}
	return side, err
}

package capture

import (
	"context"
	"fmt"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/analysis/rules"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// Loaded is a capture held in memory.
type Loaded struct {
	analysis.Recording
	Report
	// Scoped says that it has scopes, which are too many to hold.
	Scoped bool
	// HitchFindings are a trace's, with their culprits, under the default config.
	HitchFindings []analysis.Finding
}

// Load reads a file, or every capture in a folder or an archive, with no
// daemon. What it passes over goes in the notes, and it fails only if nothing loads.
func Load(ctx context.Context, path string, opts Options) (loaded []Loaded, notes []string, err error) {
	found, err := Find(ctx, []string{path}, opts)
	if err != nil {
		return nil, nil, err
	}
	defer found.Close()
	notes = found.Notes
	failures := found.Failures
	seen := map[string]string{}
	for _, source := range found.Sources {
		one, err := load(ctx, source, opts)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		// A copy would pass for a repeat with no noise at all.
		identity := one.Run.ID + one.Run.Labels[labelDigest]
		if first, copied := seen[identity]; copied {
			notes = append(notes, fmt.Sprintf("%s: a copy of %s", one.Files[0], first))
			continue
		}
		seen[identity] = one.Files[0]
		loaded = append(loaded, one)
	}
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if len(loaded) == 0 && len(failures) == 1 {
		return nil, notes, failures[0]
	}
	for _, failure := range failures {
		notes = append(notes, failure.Error())
	}
	if len(loaded) == 0 {
		return nil, nil, errNoCaptureIn(path, notes)
	}
	return loaded, notes, nil
}

func load(ctx context.Context, source Source, opts Options) (loaded Loaded, err error) {
	c, err := Open(ctx, source, opts)
	if err != nil {
		return loaded, err
	}
	evaluator := rules.New(c.Run, &rules.Config{})
	loaded.Report, err = c.Stream(ctx, func(b *telemetry.Batch) error {
		loaded.Append(b)
		loaded.Scoped = loaded.Scoped || len(b.Scopes) > 0
		if c.parts[0].isTrace {
			evaluator.Observe(b)
		}
		return nil
	})
	loaded.HitchFindings = slices.DeleteFunc(evaluator.Finish(false), func(f analysis.Finding) bool { return f.Rule != model.RuleHitch })
	return loaded, err
}

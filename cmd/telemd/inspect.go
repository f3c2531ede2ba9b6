package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/judge/inspect"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/telemetry"
)

type inspectCmd struct {
	jsonFlag
	File      string  `arg:"" help:"A capture."`
	Device    string  `help:"The kind of device, such as deck or pc, which sets the target."`
	TargetFPS float64 `name:"target-fps" placeholder:"FPS" help:"The frame rate to hold."`
	Game      string  `help:"The game, for config that is per game."`
	Build     string  `help:"The build's name."`
	Scenario  string  `help:"What was played, for config that is per scenario."`
	captureFlags
	Config string `env:"TELEMD_CONFIG" placeholder:"FILE" help:"A YAML config file, for its rules and aliases."`
	Stats  bool   `help:"List every stat with its figures."`
}

func (c *inspectCmd) Run(e *env) error {
	cfg, err := config.Load(c.Config)
	if err != nil {
		return err
	}
	opts := c.options(telemetry.Run{Game: c.Game, Build: c.Build, Device: c.Device, Scenario: c.Scenario, TargetFPS: c.TargetFPS})
	opts.Aliases = alias.New(cfg.Aliases)
	spareMemoryFor(c.File)
	result, err := inspect.File(e.ctx, c.File, opts, &cfg.Rules)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		e.warn("%s", warning)
	}
	return c.print(e, result, func() error {
		printOverview(e, result)
		if err := printFigures(e, result, c.Stats); err != nil {
			return err
		}
		if len(result.Findings) == 0 {
			e.printf("\nNo findings.\n")
		}
		for _, finding := range result.Findings {
			e.printf("\n")
			printFinding(e, finding)
		}
		return nil
	})
}

func printOverview(e *env, r inspect.Result) {
	line := func(label string, parts ...string) {
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		if len(parts) > 0 {
			e.printf("%-10s%s\n", label, plaintext.Line(strings.Join(parts, ", ")))
		}
	}
	rows, m := "frames", r.Metrics
	if r.Sampled {
		rows = "samples"
	}
	line("Capture", r.Run.Source, fmt.Sprintf("%d %s in %.1f s", r.Frames, rows, r.DurationS), fmt.Sprintf("%d stats", len(r.Stats)))
	line("Game", r.Run.Game, r.Run.Build, r.Run.BuildConfig, r.Run.Scenario)
	line("Device", r.Run.Device, r.Run.Hardware.CPU, r.Run.Hardware.GPU)
	line("Rate", fmt.Sprintf("%.3f fps on average", m.AverageFPS), fmt.Sprintf("%.1f%% over the budget of %g fps", 100*m.OverBudget, r.TargetFPS))
	for i, lows := range []analysis.Lows{m.Low1, m.Low01} {
		line([]string{"1% low", "0.1% low"}[i], fmt.Sprintf("%.3f fps by percentile, %.3f average, %.3f integral, %.3f MangoHud, %.3f FrameView",
			lows.Percentile, lows.Average, lows.Integral, lows.MangoHud, lows.FrameView))
	}
	if p := m.Pacing; p != nil {
		line("Pacing", fmt.Sprintf("hitches %d (%.1f a minute), missed vsync %.1f%%, stutter %.1f%%", p.Hitches, p.HitchesPerMinute, p.MissedVsyncPct, p.StutterPct))
	}
	if m.DisplayStat != "" {
		line("Display", "over budget, hitches and stutter go by "+m.DisplayStat, generatedFrames(r))
	}
	line("Bound", boundParts(r)...)
	line("Next", r.Costs.BoundAdvice)
	if r.Deck != nil {
		line("Deck", append([]string{r.Deck.Verdict + " (" + r.Deck.Basis + ")"}, r.Deck.Reasons...)...)
		if r.Deck.Power != "" {
			line("Power", r.Deck.Power)
		}
	}
}

func generatedFrames(r inspect.Result) string {
	stat, ok := r.Zones[0].Stat("GeneratedFrame")
	if !ok {
		return ""
	}
	return fmt.Sprintf("%.0f pictures were generated", stat.Mean*float64(stat.Count))
}

func boundParts(r inspect.Result) []string {
	if r.Costs.BoundBasis != "" {
		return []string{cmp.Or(r.Bound, "unknown") + ". " + r.Costs.BoundBasis}
	}
	parts := []string{fmt.Sprintf("%s (%.1f of %.1f ms)", r.Bound, r.Costs.BoundMS, r.FrameMS.Mean)}
	for _, cause := range r.Costs.Causes[:min(len(r.Costs.Causes), 4)] {
		if cause.Name != r.Costs.Bound {
			parts = append(parts, fmt.Sprintf("%s %.1f ms", cause.Name, cause.MS))
		}
	}
	return parts
}

func printFigures(e *env, r inspect.Result, everyStat bool) error {
	row := func(name, unit string, d analysis.Distribution) []string {
		return append([]string{name, orDash(unit), strconv.Itoa(d.Count)}, figureCells(d)...)
	}
	rows := [][]string{row(telemetry.FrameStat, "ms", r.FrameMS)}
	for _, zone := range r.Zones[1:] {
		rows = append(rows, row("  in "+zone.Zone, "ms", zone.FrameMS))
	}
	for _, stat := range r.Zones[0].Stats {
		if everyStat || slices.Contains([]string{"game_ms", "render_ms", "rhi_ms", "gpu_ms", "MsCPUBusy", "wait/present", r.Metrics.DisplayStat}, stat.Name) {
			rows = append(rows, row(stat.Name, stat.Unit, stat.Distribution))
		}
	}
	e.printf("\n")
	return plaintext.Table(e.stdout, []string{"STAT", "UNIT", "COUNT", "MEAN", "P50", "P95", "P99", "MAX"}, rows)
}

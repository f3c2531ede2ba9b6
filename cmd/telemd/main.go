// Command telemd is the performance observability daemon for game teams, and
// its command line.
package main

//go:generate go test . -run TestReference -update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/lib/plaintext"
)

type commands struct {
	Serve serveCmd `cmd:"" group:"Run" help:"Run the daemon."`
	Demo  demoCmd  `cmd:"" group:"Run" help:"Run a daemon with a simulated month of nightlies and a live playtest."`
	Sim   simCmd   `cmd:"" group:"Run" help:"Play simulated games into a daemon."`
	Bench benchCmd `cmd:"" group:"Run" help:"Play a matrix of settings through your game or the simulator, and compare them."`

	Import  importCmd  `cmd:"" group:"Captures" help:"Send capture files, or folders of them, to the daemon."`
	Watch   watchCmd   `cmd:"" group:"Captures" help:"Send the captures in a folder as they are written."`
	Sample  sampleCmd  `cmd:"" group:"Captures" help:"Add this Linux machine's power, heat and clocks to the runs that are playing on it."`
	Inspect inspectCmd `cmd:"" group:"Captures" help:"Show a capture's figures and findings, with no daemon."`
	Export  exportCmd  `cmd:"" group:"Captures" help:"Write a run as a trace that Perfetto opens, or as CSV."`

	Runs     runsCmd     `cmd:"" group:"Look" help:"List runs, newest first."`
	Findings findingsCmd `cmd:"" group:"Look" help:"List findings, newest first."`
	Culprits culpritsCmd `cmd:"" group:"Look" help:"Rank the scopes that cause hitches, over runs and builds."`
	Fleet    fleetCmd    `cmd:"" group:"Look" help:"Cut runs by GPU, CPU, driver, OS, machine, label or setting, the slowest first."`
	Markers  markersCmd  `cmd:"" group:"Look" help:"List testers' notes, each with the worst frame of the seconds before it."`
	Report   reportCmd   `cmd:"" group:"Look" help:"Print the config by zone table of some runs, with GPU passes."`
	Digest   digestCmd   `cmd:"" group:"Look" help:"Sum up a period for a lead, as Markdown."`
	SQL      sqlCmd      `cmd:"" group:"Look" name:"sql" help:"Run a read-only SQL query."`

	Gate    gateCmd    `cmd:"" group:"Judge" help:"Judge a nightly build against its history; exits 0, 1 or 3."`
	Compare compareCmd `cmd:"" group:"Judge" help:"Compare two files, folders, runs, builds or selections."`
	Changes changesCmd `cmd:"" group:"Judge" help:"Find the change points in a build,value CSV."`
	Builds  buildsCmd  `cmd:"" group:"Judge" help:"List nightly builds with their verdicts."`
	Series  seriesCmd  `cmd:"" group:"Judge" help:"List or retire nightly series."`

	AB     abCmd     `cmd:"" group:"Experiment" name:"ab" help:"Play two commands in pairs until it is known whether the second is slower; exits 0, 1 or 3."`
	Bisect bisectCmd `cmd:"" group:"Experiment" help:"Find the commit that made the game slower, by playing it."`
	Tune   tuneCmd   `cmd:"" group:"Experiment" help:"Find the cheapest settings that keep some limits, by playing them."`

	Problems problemsCmd `cmd:"" group:"Triage" help:"List problems: the same trouble over many runs."`
	Triage   triageCmd   `cmd:"" group:"Triage" help:"Give problems a status, an owner or a note."`
	Silences silencesCmd `cmd:"" group:"Triage" help:"List, add or end silences, which stop alerts for a while."`
	Alerts   alertsCmd   `cmd:"" group:"Triage" help:"Show or test the alert routes."`

	Run     runCmd     `cmd:"" group:"Tend" help:"Show, relabel, pin, exclude or delete a run."`
	Analyze analyzeCmd `cmd:"" group:"Tend" help:"Replay stored runs under the daemon's config, keeping triage."`
	Level   levelCmd   `cmd:"" group:"Tend" help:"List, set or delete the pictures that maps are drawn over."`
	Config  configCmd  `cmd:"" group:"Tend" help:"Work with the config file."`
	Status  statusCmd  `cmd:"" group:"Tend" help:"Show ingest rate, lag, refused batches and disk use."`
	Doctor  doctorCmd  `cmd:"" group:"Tend" help:"Check this machine, and the daemon that serve's flags describe."`
	Tokens  tokensCmd  `cmd:"" group:"Tend" help:"Print or replace the daemon's tokens."`
	Backup  backupCmd  `cmd:"" group:"Tend" help:"Write all stored data to one file, even while the daemon runs."`
	Restore restoreCmd `cmd:"" group:"Tend" help:"Fill a new data folder from a backup."`
	Version versionCmd `cmd:"" group:"Tend" help:"Print the version."`

	Grafana grafanaCmd `cmd:"" group:"Look" help:"Write the dashboards and provisioning files for a Grafana server."`
}

// env is what a command has of the world. Results go to stdout, and progress
// and warnings to stderr.
type env struct {
	ctx            context.Context
	stdin          io.Reader
	stdout, stderr io.Writer
}

// exitCode is an error that has been reported already, and only sets how the process ends.
type exitCode int

const (
	exitRegressed    exitCode = 1
	exitError        exitCode = 2
	exitInconclusive exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(&env{ctx: ctx, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:]))
}

func run(e *env, args []string) int {
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(len(args), 1):], "--help")
	}
	if args[0] == "--version" {
		args[0] = "version"
	}
	helped := false
	parser := kong.Must(new(commands),
		kong.Name("telemd"), kong.Description("telemd tells a game team that a build got slower, where, and why."),
		kong.Writers(e.stdout, e.stderr), kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}), timeFlags(time.Now()),
	)
	parsed, err := parser.Parse(args)
	switch {
	case helped:
		return 0
	case err != nil:
		err = fmt.Errorf("%w (see `telemd --help`)", err)
	default:
		err = parsed.Run(e)
	}
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case e.ctx.Err() != nil && errors.Is(err, context.Canceled):
		e.warn("interrupted")
	default:
		e.warn("%v", err)
	}
	return int(exitError)
}

// warn writes a note to stderr.
func (e *env) warn(format string, args ...any) {
	for line := range strings.Lines(fmt.Sprintf(format, args...)) {
		_, _ = fmt.Fprintln(e.stderr, "telemd:", plaintext.Line(strings.TrimSuffix(line, "\n")))
	}
}

// printf writes part of a result. Pass users' text through plaintext.Line.
func (e *env) printf(format string, args ...any) { _, _ = fmt.Fprintf(e.stdout, format, args...) }

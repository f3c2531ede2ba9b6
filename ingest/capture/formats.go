package capture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
)

// The formats, as Report.Format and the start of a run's source name them.
const (
	formatUnreal       = "unreal-csv"
	formatProfileGPU   = "profilegpu"
	formatMangoHud     = "mangohud"
	formatPresentMon   = "presentmon"
	formatOCAT         = "ocat"
	formatFrameView    = "frameview"
	formatCapFrameX    = "capframex"
	formatCapFrameXCSV = "capframex-csv"
	formatAfterburner  = "afterburner"
	formatFRAPS        = "fraps"
	formatCSV          = "csv"
	formatChromeTrace  = "chrome-trace"
	formatTracy        = "tracy-csv"
	formatInsights     = "insights-csv"
	formatExportedCSV  = "telemd-csv"
)

// format is one kind of capture file.
type format struct {
	name string
	// detect reports whether a file's content is of this format.
	detect func(context.Context, *probe) bool
	// open learns what it can of the file, and says how to read its frames.
	open func(context.Context, *probe) (*layout, error)
	// live reports whether the file may still grow. It is nil for a format that must be read whole.
	live func(context.Context, *probe) bool
}

// formats are tried in order, so a format stands above any that it resembles and narrows.
var formats = []format{
	{formatCapFrameX, isCapFrameX, openCapFrameXJSON, nil},
	{formatChromeTrace, isChromeTrace, openChromeTrace, nil},
	{formatAfterburner, isAfterburner, openAfterburner, always},
	{formatCSV, overridesTool, openCSV, always},
	{formatExportedCSV, byHeader(isExportedCSV), openExportedCSV, nil},
	{formatTracy, byHeader(isTracy), openTracy, nil},
	{formatInsights, byHeader(isInsights), openInsights, nil},
	{formatCapFrameXCSV, byHeader(isCapFrameXCSV), openPresents, nil},
	{formatOCAT, byHeader(isOCAT), openPresents, nil},
	{formatFrameView, byHeader(isFrameView), openPresents, nil},
	{formatPresentMon, byHeader(isPresentMon), openPresents, nil},
	{formatMangoHud, isMangoHud, openMangoHud, always},
	{formatUnreal, isUnreal, openUnreal, unrealIsUnfinished},
	{formatFRAPS, isFRAPS, openFRAPS, nil},
	{formatCSV, isCSV, openCSV, always},
	{formatProfileGPU, isProfileGPU, openProfileGPU, nil},
}

func always(context.Context, *probe) bool { return true }

// notCaptureError says why a file is no capture at all, which in a folder is no fault.
type notCaptureError string

func (e notCaptureError) Error() string { return string(e) }

const errSummary notCaptureError = "a summary, not a capture; the log beside it has the frames"

var (
	errEmpty = errors.New("the file is empty; if the game crashed, set csv.ContinuousWrites 1 in Unreal, " +
		"or use MangoHud 0.6.9 or later, so that rows are written as they come")
	errUnrealBinary = errors.New("this is Unreal's binary .csv.bin; convert it with the engine's CSVTools " +
		"(CsvConvert -in FILE.csv.bin -outFormat csv -o FILE.csv), then use the .csv")
)

// probe is a file that is being told apart and opened.
type probe struct {
	in   *input
	opts Options
	// following means that the file is opened to be read as it grows.
	following bool
	format    format
	// header is the one of candidates that the format found, or nil if the format is no table.
	header     *header
	candidates []*header
}

// detect tells a file's format from its content.
func detect(ctx context.Context, in *input, opts Options) (*probe, error) {
	if in.isArchive() {
		return nil, errArchive
	}
	// A file that is too large must be refused before any of it is sent.
	if in.limit > 0 && (!in.plain || in.size > in.limit) {
		if _, err := io.Copy(io.Discard, in.decode(in.raw(ctx, 0))); unlessCutShort(err) != nil {
			return nil, err
		}
	}
	switch start := bytes.TrimSpace(in.head); {
	case len(start) == 0:
		return nil, errEmpty
	case bytes.HasPrefix(start, []byte("\x06CSVBIN")):
		return nil, errUnrealBinary
	case bytes.HasPrefix(start, []byte("tlZ\x04")), bytes.HasPrefix(start, []byte("tZst")), bytes.HasPrefix(start, []byte("tr\xfdP")):
		return nil, notCaptureError("this is Tracy's own binary file; " + tracyExport)
	case in.isBinary() && strings.EqualFold(filepath.Ext(in.path), ".utrace"):
		return nil, notCaptureError("this is Unreal's binary trace; in Unreal Insights, " + insightsExport)
	}
	p := &probe{in: in, opts: opts, candidates: headerCandidates(in)}
	for _, p.format = range formats {
		p.header = nil
		if p.format.detect(ctx, p) {
			return p, p.header.learnDecimal(in)
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case slices.ContainsFunc(p.candidates, isSummary):
		return nil, errSummary
	}
	for _, h := range p.candidates {
		if err := cmp.Or(tracyRefusal(h), insightsRefusal(h)); err != nil {
			return nil, err
		}
	}
	return nil, p.unknownFormat()
}

// findHeader takes the first line that passes the test for the file's header.
func (p *probe) findHeader(test func(*header) bool) bool {
	at := slices.IndexFunc(p.candidates, test)
	if at >= 0 {
		p.header = p.candidates[at]
	}
	return at >= 0
}

// byHeader detects a format by its header alone.
func byHeader(test func(*header) bool) func(context.Context, *probe) bool {
	return func(_ context.Context, p *probe) bool { return p.findHeader(test) }
}

// isSummary knows the files that MangoHud, FrameView and FRAPS write beside a log.
func isSummary(h *header) bool {
	return h.has("0.1% min fps") || h.has("log name") && h.has("timestamp") || h.has("frames") && h.has(frapsClock) && h.has("avg")
}

// unknownFormat refuses a file, and lists its columns if it is a table of numbers.
func (p *probe) unknownFormat() error {
	switch {
	case p.in.isBinary():
		return notCaptureError("not a capture: it is not text, or has NUL bytes in it")
	case bytes.Contains(p.in.head, []byte(`"CaptureData"`)):
		return notCaptureError("not a capture as it stands: remove what comes before the { of CapFrameX's JSON")
	case bytes.Contains(p.in.head, []byte(eventsKey)), eventPhase.Match(p.in.head):
		return notCaptureError("not a capture as it stands: remove what comes before the { or [ of the trace's JSON")
	}
	reason := "not a capture that telemd knows: it reads Unreal CSV and ProfileGPU logs, MangoHud, PresentMon, OCAT, FrameView, " +
		"CapFrameX, Afterburner, FRAPS, Chrome trace JSON, and the CSV of Tracy and Unreal Insights; for any other CSV, give " + frameFlags
	if p.opts.FrameColumn != "" {
		reason = fmt.Sprintf("no column is named %q, which --frame-column asks for", p.opts.FrameColumn)
	}
	firstRow := slices.IndexFunc(p.candidates, func(h *header) bool {
		return slices.ContainsFunc(h.names, func(cell string) bool {
			v, _ := text.Dialect{Decimal: '.'}.Number([]byte(strings.Replace(cell, ",", ".", 1)))
			return !math.IsNaN(v)
		})
	})
	switch {
	case firstRow == 0:
		reason += "; it needs a header that names its columns"
	case firstRow > 0:
		reason += fmt.Sprintf("; its columns are %.200q", strings.Join(p.candidates[firstRow-1].names, ", "))
	}
	return notCaptureError(reason)
}

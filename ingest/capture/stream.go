package capture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/telemd/telemd/telemetry"
)

// Report says what was read.
type Report struct {
	// Format is unreal-csv, profilegpu, mangohud, presentmon, ocat, frameview, capframex,
	// capframex-csv, afterburner, fraps, csv, chrome-trace, tracy-csv, insights-csv or telemd-csv.
	Format string
	Files  []string
	// Frames counts every valid frame, and Skipped those of them that Skip made a warm-up.
	Frames, Skipped int
	// Seconds is the sum of the frame times, or the time that a sampled run spans.
	Seconds  float64
	Warnings []string
}

// Stream sends the capture's batches in order, and then an empty last one. It
// always cuts a file at the same frames. The batches are send's to keep.
func (c *Capture) Stream(ctx context.Context, send func(*telemetry.Batch) error) (Report, error) {
	report := Report{Format: c.parts[0].format}
	batches := &cutter{run: c.Run, aliases: c.opts.Aliases, send: func(b *telemetry.Batch) error {
		// A trace is sent from what was sorted, so no read of its file would notice.
		if err := ctx.Err(); err != nil {
			return err
		}
		return send(b)
	}}
	var done, total int64
	for _, p := range c.parts {
		total += p.in.size
	}
	for _, p := range c.parts {
		raw, end := p.in.raw(ctx, 0), done+p.in.size
		advance := func(to int64) {
			done = to
			if c.opts.Progress != nil {
				c.opts.Progress(done, total)
			}
		}
		out, skipped := batches.begin(p), batches.skipped
		err := p.read(readerFunc(func(into []byte) (int, error) {
			n, err := raw.Read(into)
			advance(done + int64(n))
			return n, err
		}), out)
		if err == nil {
			err = batches.cut()
		}
		if batches.sendErr != nil {
			return report, batches.sendErr
		} else if err != nil {
			return report, fmt.Errorf("%s: %w", p.Path, err)
		}
		advance(end)
		warnings := slices.Concat(p.warnings, out.warnings())
		if batches.skipped-skipped == batches.inPart {
			warnings = append(warnings, fmt.Sprintf("a skip of %v covers every frame", p.Skip))
		}
		report.add(c, p, warnings)
	}
	report.Frames, report.Skipped, report.Seconds = int(batches.next), batches.skipped, batches.clock/1000
	last := batches.header()
	last.Last = true
	return report, send(last)
}

func (r *Report) add(c *Capture, p *part, warnings []string) {
	r.Files = append(r.Files, p.Path)
	for _, warning := range warnings {
		switch {
		case warning == noBuildWarning && c.Run.Build != "":
			continue
		case len(c.parts) > 1 && warning != noBuildWarning:
			warning = filepath.Base(p.Path) + ": " + warning
		}
		if !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
}

// Match is how a capture stands to a stored run that has its id.
type Match int

const (
	// Differs means that they only open alike, or that the capture is the shorter.
	Differs Match = iota
	// Extends means that the capture has the run's frames, and more after them.
	Extends
	// Equals means that they have the same frames.
	Equals
)

// Match reads as much of the capture as a stored run holds, and compares the two.
func (c *Capture) Match(ctx context.Context, stored telemetry.Run) (Match, error) {
	var frames, read, fingerprint uint64
	if _, err := fmt.Sscanf(stored.Labels[labelDigest], digestFormat, &frames, &fingerprint); err != nil {
		return Differs, nil //nolint:nilerr // A run without a digest came from no capture.
	}
	match, sum := Differs, uint64(0)
	for _, p := range c.parts {
		out := &rows{fingerprint: sum, each: func(r *rows) error {
			sum = r.fingerprint
			read++
			switch {
			case read < frames:
				return nil
			case read == frames && sum == fingerprint:
				match = Equals
				return nil
			case match == Equals:
				match = Extends
			}
			return errEnough
		}}
		if err := p.read(p.in.raw(ctx, 0), out); errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return Differs, fmt.Errorf("%s: %w", p.Path, err)
		}
	}
	return match, nil
}

const digestFormat = "%d-%x"

// ErrNotLive means that a file cannot be followed: it is complete, or its format must be read whole.
var ErrNotLive = errors.New("the file is not a log that is still being written")

var errTooYoung = errors.New("the file has too few rows to be known by yet")

// OpenLive opens a MangoHud, Unreal, Afterburner or plain CSV log that is still being written. Any
// error other than ErrNotLive may pass once the file has grown.
func OpenLive(ctx context.Context, source Source, opts Options) (*Capture, error) {
	if len(source.Files) != 1 {
		return nil, ErrNotLive
	}
	return open(ctx, source, opts, true)
}

// Follow streams a file from OpenLive as it grows. Whenever it has read all
// there is, it sends its unfinished batch and calls wait, which returns when
// it is time to look again. It ends with the error of wait or send. It sends
// no last batch, nor the columns that only the end of the file will name:
// Open and Stream the finished file for those.
func (c *Capture) Follow(ctx context.Context, send func(*telemetry.Batch) error, wait func() error) error {
	p := c.parts[0]
	batches := &cutter{run: c.Run, aliases: c.opts.Aliases, send: send}
	var offset int64
	var stopped error
	out := batches.begin(p)
	out.each = func(r *rows) error {
		// When reading stops, the unfinished line comes out as if it were whole.
		if stopped != nil {
			return stopped
		}
		return batches.add(r)
	}
	err := p.read(readerFunc(func(into []byte) (int, error) {
		for stopped == nil {
			n, err := p.in.data.ReadAt(into, offset)
			offset += int64(n)
			switch {
			case ctx.Err() != nil:
				stopped = ctx.Err()
			case n > 0:
				return n, nil
			case !errors.Is(err, io.EOF):
				stopped = err
			default:
				stopped = batches.sendPending()
				if stopped == nil {
					stopped = wait()
				}
			}
		}
		return 0, stopped
	}), out)
	if stopped != nil {
		return stopped
	}
	return err
}

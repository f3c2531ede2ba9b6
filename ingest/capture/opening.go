package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
)

// opening is a file's first frames.
type opening struct {
	times       []float64
	fingerprint uint64
	// isOver is false if the file ended first.
	isOver   bool
	problems []string
}

// openingIsOver says when enough rows have been read to know a file by. Run ids hang on it.
func openingIsOver(rows int, spanMS float64) bool { return rows >= 256 || rows >= 8 && spanMS >= 2000 }

func (l *layout) readOpening(raw io.Reader, out *rows) (o opening, err error) {
	var span float64
	out.each = func(r *rows) error {
		o.times, o.fingerprint = append(o.times, float64(r.ms)), r.fingerprint
		span += float64(r.ms)
		if l.run.Sampled {
			span = r.atMS
		}
		if openingIsOver(len(o.times), span) {
			return errEnough
		}
		return nil
	}
	err = l.read(raw, out)
	o.isOver, o.problems = errors.Is(err, errEnough), out.warnings()
	if o.isOver {
		return o, nil
	}
	return o, err
}

// checkOpening makes sure that the file has frames, and looks for start-up and a wrong unit in the first.
func (p *part) checkOpening(ctx context.Context, live bool) error {
	o, err := p.readOpening(p.in.raw(ctx, 0), new(rows))
	switch {
	case err != nil:
		return err
	case live && !o.isOver:
		return errTooYoung
	case len(o.times) == 0 && len(o.problems) > 0:
		return fmt.Errorf("it has no valid frames: %s", strings.Join(o.problems, "; "))
	case len(o.times) == 0:
		return errNoFrames
	}
	// Start-up is a first frame of over a second, and the very slow ones straight after it.
	if usual := median(o.times[1:]); o.times[0] >= 1000 && !p.run.Sampled && !p.hasPhases {
		for p.startup < len(o.times) && o.times[p.startup] >= max(10*usual, 200) {
			p.startup++
		}
	}
	if p.startup > 0 {
		p.warnings = append(p.warnings, fmt.Sprintf("the first frame (%.0f ms) looks like start-up; imported, %s will be phase loading",
			o.times[0], plaintext.Counted(p.startup, "frame")))
	}
	if isUnlikely(o.times) {
		p.warnings = append(p.warnings, fmt.Sprintf("its first frames take about %.3g ms, which suggests another unit; check %s",
			median(o.times), frameFlags))
	}
	return nil
}

// hashOpening adds the file's format, header and opening rows to key.
func (p *part) hashOpening(ctx context.Context, key io.Writer, live bool) error {
	l := cmp.Or(p.identity, p.layout)
	o, err := l.readOpening(p.in.raw(ctx, 0), &rows{forID: true})
	switch {
	case err != nil:
		return err
	case live && !o.isOver:
		return errTooYoung
	case len(o.times) == 0 && p.identity != nil:
		p.identity = nil
		return p.hashOpening(ctx, key, live)
	}
	_, err = fmt.Fprintf(key, "%q%q%x", l.format, fold(strings.Join(l.columns, ",")), o.fingerprint)
	return err
}

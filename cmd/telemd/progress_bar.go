package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/telemd/telemd/internal/lib/plaintext"
)

// progressBar is redrawn in place on a terminal. In a log it is a line every
// tenth, and only for files large enough to be waited for.
type progressBar struct {
	out      io.Writer
	terminal bool
	label    string
	percent  int64
	// drawn is the width of what is on the terminal's line.
	drawn int
}

func newProgressBar(out io.Writer) *progressBar {
	file, ok := out.(*os.File)
	return &progressBar{out: out, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (p *progressBar) start(path string) {
	p.label, p.percent = fmt.Sprintf("%.30s", plaintext.Line(filepath.Base(path))), -1
}

func (p *progressBar) set(done, total int64) {
	const cells, quietBelow = 25, 20 << 20
	percent := 100 * done / max(total, 1)
	if !p.terminal {
		percent -= percent % 10
	}
	if percent <= p.percent || !p.terminal && total < quietBelow {
		return
	}
	p.percent = percent
	line := fmt.Sprintf("%s [%-*s] %3d%% of %.1f MB", p.label, cells, strings.Repeat("#", int(percent*cells/100)), percent, float64(total)/1e6)
	if p.terminal {
		p.drawn = len(line)
		_, _ = fmt.Fprint(p.out, "\r", line)
	} else {
		_, _ = fmt.Fprintln(p.out, line)
	}
}

func (p *progressBar) clear() {
	if p.drawn > 0 {
		_, _ = fmt.Fprint(p.out, "\r", strings.Repeat(" ", p.drawn), "\r")
	}
	p.drawn = 0
}

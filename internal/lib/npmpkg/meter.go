package npmpkg

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// quietBelow is the size of package that is done before its percentages could be read.
const quietBelow = 1 << 20

// meter shows progress: one line rewritten on a terminal, a line every tenth elsewhere.
type meter struct {
	out      io.Writer
	label    string
	total    int64
	terminal bool
	percent  int64
}

func newMeter(out io.Writer, label string, total int64) *meter {
	file, ok := out.(*os.File)
	m := &meter{out: out, label: label, total: total, terminal: ok && term.IsTerminal(int(file.Fd()))}
	m.show()
	return m
}

func (m *meter) set(done int64) {
	if m.total < quietBelow {
		return
	}
	percent := min(100, 100*done/m.total)
	if !m.terminal {
		percent -= percent % 10
	}
	if percent > m.percent {
		m.percent = percent
		m.show()
	}
}

func (m *meter) show() {
	line := m.label
	if m.total >= quietBelow {
		line = fmt.Sprintf("%s: %d%% of %.0f MB", m.label, m.percent, float64(m.total)/1e6)
	}
	if m.terminal {
		fmt.Fprint(m.out, "\r", line)
	} else {
		fmt.Fprintln(m.out, line)
	}
}

func (m *meter) end() {
	if m.terminal {
		fmt.Fprintln(m.out)
	}
}

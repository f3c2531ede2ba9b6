package capture

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/lib/text"
)

// maxChains bounds the memory that a file of junk can take.
const maxChains = 10_000

// activity is what some presents add up to.
type activity struct {
	// direct counts the rows that went to the screen without being composed.
	rows, direct int
	ms, gpuMS    float64
	// renderMS is the time from Present until the GPU is done, a hint of its work where that is not recorded.
	renderMS float64
}

// chain is the presents of one swap chain of one process.
type chain struct {
	activity
	key, application, address string
	pid                       int
	// first is its first row. from and to place its first and last, on the file's clock or else by line.
	first    []string
	from, to float64
	// turns counts the times that its process moved to it from another chain, or began with it.
	turns int
}

// stream is the swap chains that one process used one after another, earliest first.
type stream struct {
	activity
	application string
	pid         int
	chains      []*chain
	// isMain is false for a process's other windows.
	isMain bool
}

func (s *stream) add(c *chain) {
	s.activity = activity{s.rows + c.rows, s.direct + c.direct, s.ms + c.ms, s.gpuMS + c.gpuMS, s.renderMS + c.renderMS}
	s.chains = append(s.chains, c)
	slices.SortFunc(s.chains, func(a, b *chain) int { return cmp.Compare(a.from, b.from) })
}

// chain returns the one with a row's key, or nil.
func (s *stream) chain(key []byte) *chain {
	for _, c := range s.chains {
		if c.key == string(key) {
			return c
		}
	}
	return nil
}

// streamKey holds the columns that tell chains apart; each may be -1.
type streamKey struct{ application, pid, chain int }

func newStreamKey(h *header) streamKey {
	return streamKey{h.find("application"), h.find("processid"), h.find("swapchainaddress")}
}

func (k streamKey) of(t *table, key []byte) []byte {
	key = key[:0]
	for _, i := range [...]int{k.application, k.pid, k.chain} {
		key = append(append(key, bytes.TrimSpace(t.cell(i))...), 0)
	}
	return key
}

// isPresent tells a row from a warning that PresentMon printed among them.
func (k streamKey) isPresent(t *table) bool { return k.pid < 0 || t.number(k.pid) >= 0 }

func (k streamKey) newChain(t *table, key []byte) *chain {
	c := &chain{key: string(key), application: text.String(t.cell(k.application)), address: text.Clip(text.String(t.cell(k.chain)), 60)}
	if pid := t.number(k.pid); pid < 1<<31 {
		c.pid = int(pid)
	}
	for _, cell := range t.cells[:min(len(t.cells), len(t.names))] {
		c.first = append(c.first, text.String(cell))
	}
	return c
}

// findStreams returns the streams and the file's first row.
func (p *presentMon) findStreams(t *table) (streams []*stream, first []string, err error) {
	var chains []*chain
	var key []byte
	byKey, latest := map[string]*chain{}, map[int]*chain{}
	clock, mode, gpu := presentClock(t.header), t.find("presentmode"), t.find("msgpubusy", "gpubusy", "msgpuactive")
	render := t.find("msuntilrendercomplete", "msrenderpresentlatency")
	for t.next() {
		if !p.key.isPresent(t) {
			continue
		}
		at := t.number(clock)
		if len(chains) == 0 && math.IsNaN(at) {
			clock = -1
		}
		if clock < 0 {
			at = float64(t.lines.Number)
		}
		key = p.key.of(t, key)
		c := byKey[string(key)]
		if c == nil {
			if len(chains) == maxChains {
				return nil, nil, fmt.Errorf("it has over %d swap chains; record one process with PresentMon's --process_name", maxChains)
			}
			c = p.key.newChain(t, key)
			c.from, byKey[c.key], chains = at, c, append(chains, c)
		}
		if latest[c.pid] != c {
			c.turns, latest[c.pid] = c.turns+1, c
		}
		if at > c.to {
			c.to = at
		}
		c.count(p.frameMS(t), t.number(gpu), t.number(render), t.cell(mode))
	}
	if len(chains) > 0 {
		first = chains[0].first
	}
	return joinChains(chains), first, unlessCutShort(t.lines.Err())
}

func (a *activity) count(ms, gpuMS, renderMS float64, mode []byte) {
	const direct = "hardware"
	a.rows++
	mode = bytes.TrimSpace(mode)
	if len(mode) >= len(direct) && bytes.EqualFold(mode[:len(direct)], []byte(direct)) {
		a.direct++
	}
	valid := func(ms float64) float64 {
		if ms > 0 && ms <= maxFrameMS {
			return ms
		}
		return 0
	}
	a.ms, a.gpuMS, a.renderMS = a.ms+valid(ms), a.gpuMS+valid(gpuMS), a.renderMS+valid(renderMS)
}

// isNamed reports whether --process names the stream by its program or its id.
func (s *stream) isNamed(process string) bool {
	return process == "" || process == strconv.Itoa(s.pid) || strings.EqualFold(programName(process), programName(s.application))
}

// chooseStream takes the likeliest game, the likeliest stream of the process named, or the one swap chain named.
func chooseStream(streams []*stream, process string) (chosen *stream, warnings []string, err error) {
	if len(streams) == 0 {
		return nil, nil, errNoFrames
	}
	named := slices.DeleteFunc(slices.Clone(streams), func(s *stream) bool { return !s.isNamed(process) })
	slices.SortStableFunc(streams, compareSize)
	if len(named) == 0 {
		return chooseChain(streams, process)
	}
	chosen = likeliestGame(named)
	if others := slices.DeleteFunc(streams, func(s *stream) bool { return s == chosen }); len(others) > 0 {
		warnings = append(warnings, fmt.Sprintf("using %s; --process takes another by name or id: %s",
			listStreams([]*stream{chosen}, nil), listStreams(others, chosen)))
	}
	if len(chosen.chains) > 1 {
		var chains []string
		for _, c := range chosen.chains {
			chains = append(chains, fmt.Sprintf("%s (%s)", c.address, plaintext.Counted(c.rows, "row")))
		}
		warnings = append(warnings, "joining the swap chains that the game used in turn, with a marker at each; --process takes one by its address: "+listFirst(chains))
	}
	return chosen, warnings, nil
}

func chooseChain(streams []*stream, address string) (chosen *stream, warnings []string, err error) {
	for _, s := range streams {
		if at := slices.IndexFunc(s.chains, func(c *chain) bool { return strings.EqualFold(c.address, address) }); at >= 0 {
			chosen = &stream{application: s.application, pid: s.pid}
			chosen.add(s.chains[at])
			return chosen, nil, nil
		}
	}
	return nil, nil, fmt.Errorf("no process is %q; give --process one of %s", address, listStreams(streams, nil))
}

// listStreams gives the address of those that share the chosen one's process, since only that can pick them.
func listStreams(streams []*stream, chosen *stream) string {
	var items []string
	for _, s := range streams {
		which := fmt.Sprintf("pid %d", s.pid)
		if chosen != nil && s.pid == chosen.pid && s.application == chosen.application {
			which = "swap chain " + s.chains[0].address
		}
		items = append(items, fmt.Sprintf("%q (%s, %s)", text.Clip(s.application, 60), which, plaintext.Counted(s.rows, "row")))
	}
	return listFirst(items)
}

func listFirst(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(items[:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(items, ", ")
}

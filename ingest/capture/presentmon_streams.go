package capture

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/ingest/capture/internal/text"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// maxStreams bounds the memory that a file of junk can take.
const maxStreams = 10_000

// notGames present frames of their own, often more of them than the game does.
var notGames = []string{"dwm", "explorer", "steamwebhelper", "<unknown>", "<error>"}

// stream is the presents of one swap chain of one process.
type stream struct {
	key, application string
	pid, rows        int
	// first is its first row.
	first []string
}

// streamKey holds the columns that tell streams apart; each may be -1.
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

// countStreams returns the streams, likeliest game first, and the file's first row.
func countStreams(t *table, k streamKey) (streams []*stream, first []string, err error) {
	found := map[string]*stream{}
	var key []byte
	for t.next() {
		if !k.isPresent(t) {
			continue
		}
		key = k.of(t, key)
		s := found[string(key)]
		if s == nil {
			if len(found) == maxStreams {
				return nil, nil, fmt.Errorf("it has over %d swap chains; record one process with PresentMon's --process_name", maxStreams)
			}
			s = &stream{key: string(key), application: text.String(t.cell(k.application))}
			if pid := t.number(k.pid); pid < 1<<31 {
				s.pid = int(pid)
			}
			for _, cell := range t.cells[:min(len(t.cells), len(t.names))] {
				s.first = append(s.first, text.String(cell))
			}
			if found[s.key] = s; first == nil {
				first = s.first
			}
		}
		s.rows++
	}
	rank := func(s *stream) int {
		return min(slices.Index(notGames, programName(strings.ToLower(s.application))), 0)
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *stream) int {
		return cmp.Or(rank(a)-rank(b), b.rows-a.rows, a.pid-b.pid, cmp.Compare(a.key, b.key))
	}), first, unlessCutShort(t.lines.Err())
}

// chooseStream takes the likeliest game, or the largest stream of the process named.
func chooseStream(streams []*stream, process string) (chosen *stream, warnings []string, err error) {
	if len(streams) == 0 {
		return nil, nil, errNoFrames
	}
	at := slices.IndexFunc(streams, func(s *stream) bool {
		return process == "" || process == strconv.Itoa(s.pid) || strings.EqualFold(programName(process), programName(s.application))
	})
	if at < 0 {
		return nil, nil, fmt.Errorf("no process is %q; give --process one of %s", process, listStreams(streams))
	}
	chosen = streams[at]
	if others := slices.Delete(streams, at, at+1); len(others) > 0 {
		warnings = append(warnings, fmt.Sprintf("using %s; --process takes another by name or id: %s",
			listStreams([]*stream{chosen}), listStreams(others)))
	}
	return chosen, warnings, nil
}

func listStreams(streams []*stream) string {
	const most = 6
	var items []string
	for _, s := range streams[:min(len(streams), most)] {
		items = append(items, fmt.Sprintf("%q (pid %d, %s)", text.Clip(s.application, 60), s.pid, plaintext.Counted(s.rows, "row")))
	}
	if len(streams) > most {
		items = append(items, fmt.Sprintf("and %d more", len(streams)-most))
	}
	return strings.Join(items, ", ")
}

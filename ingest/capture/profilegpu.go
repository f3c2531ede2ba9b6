package capture

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/telemetry"
)

var (
	logPrefix = regexp.MustCompile(`^(?:\[([^\]]*)\]\[ *\d+\])?(?:(Log\w+): ?(?:(?:Display|Warning): ?)?)?`)
	queueLine = regexp.MustCompile(`(?i)^\s*(?:GPU Profile for Frame (\d+) - )?(Graphics|Compute|Copy) pipeline (\d+) - GPU (\d+)`)
	// treeRow's first group ends at the percent sign, which is all that lines up.
	treeRow      = regexp.MustCompile(`^( *\d+[.,]\d+)% +(\d+[.,]\d+) ?ms(?: \+ +[\d.,]+ ?(?:ms )?Wait)? +(.+)$`)
	milliseconds = regexp.MustCompile(`(\d+[.,]\d+) ?ms`)
)

// dump is the graphics queue's tree for one profiled frame.
type dump struct {
	line    int
	at      time.Time
	markers []marker
}

// plainSpaces undoes what pasting a dump into a web page or a chat does to it.
func plainSpaces(line []byte) []byte {
	if nbsp := []byte("\u00a0"); bytes.Contains(line, nbsp) {
		return bytes.ReplaceAll(line, nbsp, []byte(" "))
	}
	return line
}

func opensDump(line []byte) bool {
	return bytes.Contains(line, []byte("Perf marker hierarchy")) || bytes.Contains(line, []byte("GPU Profile for Frame"))
}

// dumpReader picks the dumps out of a log.
type dumpReader struct {
	dumps []*dump
	// inDump is set from a dump's title on, and wanted only within its graphics queue.
	inDump, wanted bool
	table          dumpTable
}

// readLine reports whether the line belongs to a dump.
func (r *dumpReader) readLine(number int, line []byte) bool {
	if !r.inDump && !opensDump(line) && !bytes.Contains(line, []byte(" pipeline ")) {
		return false
	}
	prefix := logPrefix.FindSubmatch(line)
	body := strings.ToValidUTF8(string(line[len(prefix[0]):]), "?")
	if category := string(prefix[2]); category != "" && category != "LogRHI" && !opensDump(line) {
		return false
	}
	if queue := queueLine.FindStringSubmatch(body); queue != nil || opensDump(line) {
		// Queues overlap in time, so only the first graphics queue makes the frame.
		r.inDump, r.table = true, dumpTable{}
		r.wanted = queue == nil || strings.EqualFold(queue[2], "graphics") && queue[3]+queue[4] == "00"
		if r.wanted {
			at, _ := time.Parse("2006.01.02-15.04.05.000", replaceLast(string(prefix[1]), ":", "."))
			r.dumps = append(r.dumps, &dump{line: number, at: at})
		}
		return true
	}
	if !r.inDump {
		return false
	}
	row, isRow := parseTreeRow(body)
	if !isRow {
		row, isRow = r.table.parse(body)
	}
	if isRow && r.wanted {
		current := r.dumps[len(r.dumps)-1]
		current.markers = append(current.markers, row)
	}
	return isRow || len(prefix[2]) > 0 || strings.ContainsAny(body, "┃━")
}

func parseTreeRow(body string) (marker, bool) {
	found := treeRow.FindStringSubmatch(body)
	if found == nil {
		return marker{}, false
	}
	// The percent is right-aligned in four characters, which 100.0 overflows.
	return marker{depth: (len(found[1]) - 3) / 3, name: found[3], ms: parseMS(found[2])}, true
}

// dumpTable reads the tables of 5.6 and later, whose columns vary with console variables.
type dumpTable struct{ exclusiveOnly bool }

func (t *dumpTable) parse(body string) (marker, bool) {
	if strings.Contains(body, " Exclusive ") && !milliseconds.MatchString(body) {
		t.exclusiveOnly = !strings.Contains(body, "Inclusive")
	}
	cells := strings.FieldsFunc(body, func(c rune) bool { return c == '┃' || c == '│' || c == '|' })
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) < 2 {
		return marker{}, false
	}
	name := cells[len(cells)-1]
	times := milliseconds.FindAllStringSubmatch(strings.Join(cells[:len(cells)-1], " "), -1)
	if len(times) == 0 {
		return marker{}, false
	}
	indent := len(name) - len(strings.TrimLeft(name, " "))
	return marker{depth: indent / 3, name: strings.TrimSpace(name), ms: parseMS(times[len(times)-1][1]), exclusive: t.exclusiveOnly}, true
}

func parseMS(digits string) float64 {
	ms, _ := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	return ms
}

func replaceLast(s, old, with string) string {
	if at := strings.LastIndex(s, old); at >= 0 {
		return s[:at] + with + s[at+len(old):]
	}
	return s
}

// readDumps returns a log's dumps, and gives keep each line that belongs to one.
func readDumps(ctx context.Context, in *input, keep func(line []byte)) ([]*dump, error) {
	var r dumpReader
	lines := in.lines(in.raw(ctx, 0))
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		if r.readLine(lines.Number, plainSpaces(line)) {
			keep(line)
		}
	}
	return r.dumps, unlessCutShort(lines.Err())
}

// isProfileGPU reads the whole log, since a dump may stand anywhere in it.
func isProfileGPU(ctx context.Context, p *probe) bool {
	if p.in.isBinary() {
		return false
	}
	lines := p.in.lines(p.in.raw(ctx, 0))
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		if opensDump(plainSpaces(line)) {
			return true
		}
	}
	return false
}

// openProfileGPU makes each dump one sample, whose frame time is the GPU's.
func openProfileGPU(ctx context.Context, p *probe) (*layout, error) {
	dumps, err := readDumps(ctx, p.in, func([]byte) {})
	if err != nil {
		return nil, err
	}
	if len(dumps) == 0 {
		return nil, errNoFrames
	}
	l := &layout{format: formatProfileGPU, column: "frame", run: telemetry.Run{Sampled: true, Started: dumps[0].at}}
	l.warnings = []string{fmt.Sprintf("sampled: %s of the GPU alone, so hitches are not counted", plaintext.Counted(len(dumps), "profiled frame"))}
	l.read = func(_ io.Reader, out *rows) error {
		for _, d := range dumps {
			if len(d.markers) == 0 {
				out.note(d.line, "%s with no rows skipped", "dump", "")
				continue
			}
			root := d.tree()
			if !out.usable(d.line, root.ms, nil) {
				continue
			}
			out.add(out.slot(named("gpu_ms")), root.ms)
			root.addContainer(out)
			if since := float64(d.at.Sub(dumps[0].at).Milliseconds()); since > out.atMS && since < maxElapsedMS {
				out.atMS = since
			}
			if err := out.emit(root.ms, 3*len(out.stats)); err != nil {
				return err
			}
			out.atMS += root.ms
		}
		return nil
	}
	return l, nil
}

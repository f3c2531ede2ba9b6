package revisions

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/experiment/bisect"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// ReadCandidates reads a file with a revision to a line, oldest first. Blank lines and those that begin with # do not count.
func ReadCandidates(path string) (names []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	decoded, _, err := text.Decode(file, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	in := bufio.NewReader(decoded)
	head, _ := in.Peek(in.Size())
	lines, seen := text.NewLines(in, text.Ending(head)), map[string]int{}
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		switch name := text.String(line); {
		case name == "" || name[0] == '#':
		case len(name) > telemetry.MaxNameBytes || strings.ContainsFunc(name, plaintext.IsControl):
			return nil, fmt.Errorf("%s, line %d: this is no revision's name; give one to a line, with no tabs", path, lines.Number)
		case seen[name] > 0:
			return nil, fmt.Errorf("%s, line %d: %s is on line %d too; list each revision once", path, lines.Number, name, seen[name])
		default:
			names, seen[name] = append(names, name), lines.Number
		}
	}
	if lines.Err() != nil {
		return nil, fmt.Errorf("%s: %w", path, lines.Err())
	}
	if len(names) < 2 {
		return nil, fmt.Errorf("%s lists %s; give one to a line, from a good one to a bad one", path, plaintext.Counted(len(names), "revision"))
	}
	return names, nil
}

// Among returns the candidates from the good end to the bad. Each end has the names that it may go by; with none it is the list's own.
func Among(candidates, good, bad []string) ([]bisect.Revision, error) {
	ends := []int{0, len(candidates) - 1}
	for i, names := range [][]string{good, bad} {
		if len(names) == 0 {
			continue
		}
		if ends[i] = slices.IndexFunc(candidates, func(name string) bool { return slices.Contains(names, name) }); ends[i] < 0 {
			return nil, fmt.Errorf("no line of the candidates is %s; name the ends with --good and --bad as the file spells them", strings.Join(names, " or "))
		}
	}
	if ends[0] >= ends[1] {
		return nil, errors.New("the good end must come before the bad one; list the candidates oldest first")
	}
	return bisect.Line(candidates[ends[0] : ends[1]+1]), nil
}

package command

import (
	"io"
	"os"
	"strings"

	"github.com/telemd/telemd/internal/lib/text"
)

// SkipCode is the exit code of a command that cannot test what it was given, as in git bisect run.
const SkipCode = 125

// FailureKind says how a command failed.
type FailureKind string

// The kinds of Failure. Unprepared is a failure of Job.Prepare.
const (
	CannotStart FailureKind = "cannot-start"
	Crashed     FailureKind = "crashed"
	TimedOut    FailureKind = "timed-out"
	Skipped     FailureKind = "skipped"
	Silent      FailureKind = "silent"
	Unprepared  FailureKind = "unprepared"
)

// Failure is the fault of the user's command, rather than of telemd or the daemon.
type Failure struct {
	Kind FailureKind `json:"kind"`
	// Command is what ran, Problem what it did, and Advice what to try.
	Command string `json:"command"`
	Problem string `json:"problem"`
	Advice  string `json:"advice,omitempty"`
	// Tail is the end of its output, and Log the file that has all of it.
	Tail []string `json:"tail,omitempty"`
	Log  string   `json:"log"`
}

func (f *Failure) Error() string {
	message := "`" + f.Command + "` " + f.Problem
	if f.Advice != "" {
		message += "; " + f.Advice
	}
	return message + f.Output()
}

// Output is the lines about what the command printed, to follow a message.
func (f *Failure) Output() string {
	switch {
	case f.Kind == CannotStart:
		return ""
	case len(f.Tail) == 0:
		return "\nIt printed nothing."
	}
	return "\nThe end of its output (all of it is in " + f.Log + "):\n  " + strings.Join(f.Tail, "\n  ")
}

// tailOf returns the last lines of a log that are not blank.
func tailOf(log string) []string {
	const mostBytes, mostLines, longestLine = 8 << 10, 12, 300
	file, err := os.Open(log)
	if err != nil {
		return nil
	}
	defer file.Close()
	// This fails on a shorter file, which is then read whole.
	_, _ = file.Seek(-mostBytes, io.SeekEnd)
	end, _ := io.ReadAll(io.LimitReader(file, mostBytes))
	var lines []string
	for line := range strings.FieldsFuncSeq(string(end), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if trimmed := text.String([]byte(line)); trimmed != "" {
			lines = append(lines, text.Clip(trimmed, longestLine))
		}
	}
	return lines[max(len(lines)-mostLines, 0):]
}

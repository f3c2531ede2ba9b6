package conformance_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// stored reads what the daemon has of one run.
type stored struct {
	t      *testing.T
	daemon *daemontest.Daemon
	id     string
}

// cutCharacter matches what an SDK that counts in bytes leaves of a character that it cut in two.
var cutCharacter = regexp.MustCompile(`€\?+`)

// rows takes a query in which RUN stands for the condition that picks this run.
func (s stored) rows(query string) []string {
	s.t.Helper()
	result, err := s.daemon.Client.SQL(s.t.Context(), strings.ReplaceAll(query, "RUN", "run_id = '"+s.id+"'"))
	testenv.Check(s.t, err)
	rows := []string{}
	for _, fields := range result.Rows {
		rows = append(rows, cutCharacter.ReplaceAllString(row(fields...), "€"))
	}
	return rows
}

func (s stored) want(query string, want ...string) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.rows(query)); diff != "" {
		s.t.Errorf("%s: %s (-played +stored):\n%.3000s", s.id, query, diff)
	}
}

func (s stored) waitFor(what, query string) {
	s.t.Helper()
	testenv.Eventually(s.t, what+" of "+s.id, func() bool { return len(s.rows(query)) > 0 })
}

func (s stored) waitForFrame(frame int) {
	s.t.Helper()
	s.waitFor(fmt.Sprint("frame ", frame), fmt.Sprint("SELECT 1 FROM frames WHERE RUN AND frame = ", frame))
}

const (
	endedQuery  = "SELECT 1 FROM runs WHERE RUN AND state = 'ended'"
	runQuery    = "SELECT game, build, config, kind, device, source, frames + missing_frames FROM runs WHERE RUN"
	framesQuery = "SELECT frame, round(toFloat64(frame_ms), 1), zone, phase FROM frames WHERE RUN ORDER BY frame"
)

func checkOwnGame(s stored, played *story) {
	s.waitFor("the end", endedQuery)
	s.want(runQuery, row("keep", "cl-1", "high", "playtest", "deck", "sdk", len(played.frames)))
	// On a busy machine, a sleep can outlast the frame time that the script gives.
	s.want("SELECT missing_frames, arrayFilter(w -> w NOT LIKE '%outlast%', warnings) FROM runs WHERE RUN", row(0, "[]"))
	s.want(framesQuery, played.frames...)
	s.want(`SELECT count() FROM (SELECT time_ms, sum(frame_ms) OVER (ORDER BY frame) - frame_ms AS before FROM frames WHERE RUN)
		WHERE abs(time_ms - before) > 1`, "0")
	s.want("SELECT frame, lower(name) AS key, value FROM stats WHERE RUN AND (key LIKE 'test/%' OR key = 'dropped') ORDER BY frame, key", played.stats...)
	s.want("SELECT frame, kind, name, entity, attrs FROM events WHERE RUN AND kind NOT IN ('zone', 'phase') ORDER BY frame", played.events...)

	s.want(fmt.Sprintf("SELECT thread, name, subject, depth, toUInt8(ms >= 340) FROM scopes WHERE RUN AND frame = %d ORDER BY depth", hitchFrame),
		row("game", "AI::Tick", "", 0, 1), row("game", "Path::Rebuild", awkward, 1, 1))
	s.want(fmt.Sprintf("SELECT toUInt8(uniqExact(frame) BETWEEN 2 AND 20) FROM scopes WHERE RUN AND frame < %d", hitchFrame), "1")
	const hitches = " FROM findings WHERE RUN AND rule = 'hitch' AND state != 'withdrawn'"
	s.want("SELECT first_frame"+hitches, row(hitchFrame))
	// A driver that was held up before the scope began has a hitch with another cause, and the daemon is right to say so.
	if late := s.rows(fmt.Sprintf("SELECT start_ms FROM scopes WHERE RUN AND frame = %d AND start_ms > 100", hitchFrame)); len(late) > 0 {
		s.t.Logf("%s: the hitch's scopes began %v ms late, so its cause is not checked", s.id, late)
		return
	}
	s.want("SELECT causes[1].name"+hitches, row("scope/Path::Rebuild"))
}

func checkExperiment(s stored, played *story) {
	s.waitFor("the end", endedQuery)
	s.want(runQuery, row("crypt", "cl-2", "high", "bench", "deck", "sdk", len(played.frames)))
	frames := s.rows(framesQuery)
	lost := slices.DeleteFunc(slices.Clone(played.frames), func(frame string) bool { return slices.Contains(frames, frame) })
	if len(lost) < 70 || len(lost) > 150 {
		s.t.Fatalf("%s lost %d frames, though its buffer holds 5 to 16 of the outage's 100", s.id, len(lost))
	}
	s.want("SELECT missing_frames FROM runs WHERE RUN", row(len(lost)))
	s.want("SELECT value FROM stats WHERE RUN AND name = 'dropped'", row(len(lost)))
	if newest := played.frames[played.parts[daemonAway].surelyCut-2:]; !slices.Equal(frames[len(frames)-len(newest):], newest) {
		s.t.Errorf("%s lost some of its newest frames: %q", s.id, lost)
	}
}

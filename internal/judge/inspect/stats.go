package inspect

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/scratch"
	"github.com/telemd/telemd/telemetry"
)

const (
	heldValues = 4 << 20
	valueBytes = 4
)

// statSpool turns batches into whole stats. It holds the newest values in
// memory and the rest in a temporary file, as a summary needs one stat at a time.
type statSpool struct {
	mostHeld int
	held     analysis.Recording

	file    *os.File
	size    int64
	frames  int
	stats   []*spooledStat
	indexOf map[string]int
}

type spooledStat struct {
	// Stat has no values.
	telemetry.Stat
	pieces []piece
}

// piece says where the values at the run's indexes from up to to are in the file.
type piece struct {
	from, to int
	offset   int64
}

func (s *statSpool) add(b *telemetry.Batch) error {
	s.held.Append(b)
	if len(s.held.Frame)*(len(s.held.Stats)+1) < s.mostHeld {
		return nil
	}
	return s.spill()
}

func (s *statSpool) spill() (err error) {
	if s.file == nil {
		s.indexOf = map[string]int{}
		if s.file, err = scratch.Create(); err != nil {
			return errNoRoom(err)
		}
	}
	end := s.frames + len(s.held.Frame)
	for _, stat := range s.held.Stats {
		if err := binary.Write(s.file, binary.LittleEndian, stat.Values); err != nil {
			return errNoRoom(err)
		}
		key := strings.ToLower(stat.Name)
		if _, known := s.indexOf[key]; !known {
			stat.Values = nil
			s.indexOf[key], s.stats = len(s.stats), append(s.stats, &spooledStat{Stat: stat})
		}
		spooled := s.stats[s.indexOf[key]]
		spooled.pieces = append(spooled.pieces, piece{s.frames, end, s.size})
		s.size += int64(end-s.frames) * valueBytes
	}
	s.frames, s.held = end, analysis.Recording{}
	return nil
}

func errNoRoom(err error) error {
	return fmt.Errorf("cannot keep the capture's stats in the temporary folder (%w); make room there, or set TMPDIR (TMP on Windows) to another", err)
}

// each yields the stats in the order in which they first came. Their values are valid during the call.
func (s *statSpool) each(yield func(telemetry.Stat)) error {
	if s.file == nil {
		for _, stat := range s.held.Stats {
			yield(stat)
		}
		return nil
	}
	if err := s.spill(); err != nil {
		return err
	}
	values := make([]float32, s.frames)
	for _, spooled := range s.stats {
		for i := range values {
			values[i] = telemetry.Absent()
		}
		for _, p := range spooled.pieces {
			if err := binary.Read(io.NewSectionReader(s.file, p.offset, s.size), binary.LittleEndian, values[p.from:p.to]); err != nil {
				return err
			}
		}
		stat := spooled.Stat
		stat.Values = values
		yield(stat)
	}
	return nil
}

func (s *statSpool) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

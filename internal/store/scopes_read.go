package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/telemetry"
)

// ScopedFrame is a frame that has scopes.
type ScopedFrame struct {
	Frame  uint64
	Scopes int
	// firstFrame and digest name the batch that brought them.
	firstFrame, digest uint64
}

// ScopedFrames lists a run's frames that have scopes, in order.
func (s *Store) ScopedFrames(ctx context.Context, run string) ([]ScopedFrame, error) {
	rows, err := s.scopeRows(ctx, run)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	keys, err := s.BatchKeys(ctx, []string{run})
	return ownedBy(keys[run], rows), err
}

// scopeRows lists every row of a run, whether or not it counts.
func (s *Store) scopeRows(ctx context.Context, run string) (rows []ScopedFrame, err error) {
	c := newScopeColumns()
	err = s.columns.read(ctx, "SELECT frame, scope_count, first_frame, digest FROM scope_rows FINAL WHERE run_id = "+quote(run)+" ORDER BY frame",
		proto.Results{{Data: &c.frame}, {Data: &c.count}, {Data: &c.firstFrame}, {Data: &c.digest}},
		func(row int) error {
			rows = append(rows, ScopedFrame{Frame: c.frame[row], Scopes: int(c.count[row]), firstFrame: c.firstFrame[row], digest: c.digest[row]})
			return nil
		})
	return rows, err
}

// ownedBy keeps the rows of the stored batches. Where batches overlap, a frame is that of the one that starts first.
func ownedBy(keys []BatchKey, rows []ScopedFrame) []ScopedFrame {
	return slices.DeleteFunc(rows, func(row ScopedFrame) bool {
		for len(keys) > 0 && keys[0].End() <= row.Frame {
			keys = keys[1:]
		}
		return len(keys) == 0 || keys[0].FirstFrame != row.firstFrame || keys[0].Digest != row.digest
	})
}

// EachScopedFrame yields the scopes of some of a run's ScopedFrames, which must be in order. The caller may keep them.
func (s *Store) EachScopedFrame(ctx context.Context, run string, frames []ScopedFrame, each func(frame uint64, scopes []telemetry.Scope)) error {
	const framesAtOnce = 4096
	for some := range slices.Chunk(frames, framesAtOnce) {
		wanted := make(map[ScopedFrame]bool, len(some))
		for _, frame := range some {
			wanted[frame] = true
		}
		numbers := lists.Map(some, func(f ScopedFrame) string { return strconv.FormatUint(f.Frame, 10) })
		c := newScopeColumns()
		err := s.columns.read(ctx, fmt.Sprintf(`SELECT frame, first_frame, digest, scope_thread, scope_name, scope_subject, scope_start_ms, scope_ms
			FROM scope_rows FINAL WHERE run_id = %s AND frame IN (%s) ORDER BY frame SETTINGS max_block_size = 256`, quote(run), strings.Join(numbers, ",")),
			proto.Results{
				{Data: &c.frame}, {Data: &c.firstFrame}, {Data: &c.digest},
				{Data: c.thread}, {Data: c.name}, {Data: c.subject}, {Data: c.startMS}, {Data: c.ms},
			},
			func(row int) error {
				if wanted[ScopedFrame{Frame: c.frame[row], Scopes: c.ms.RowLen(row), firstFrame: c.firstFrame[row], digest: c.digest[row]}] {
					each(c.frame[row], c.scopes(row))
				}
				return nil
			})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *scopeColumns) scopes(row int) []telemetry.Scope {
	scopes := make([]telemetry.Scope, c.ms.RowLen(row))
	for i := range scopes {
		at := int(c.ms.Offsets[row]) - len(scopes) + i
		scopes[i] = telemetry.Scope{
			Frame: c.frame[row], Thread: c.thread.Data.Row(at), Name: c.name.Data.Row(at), Subject: c.subject.Data.Row(at),
			StartMS: c.startMS.Data.Row(at), MS: c.ms.Data.Row(at),
		}
	}
	return scopes
}

// addScopes gives batches, which are in order, the scopes of those of their frames that are listed.
func (s *Store) addScopes(ctx context.Context, batches []*telemetry.Batch, frames []ScopedFrame) error {
	if len(batches) == 0 {
		return nil
	}
	return s.EachScopedFrame(ctx, batches[0].Run.ID, frames, func(frame uint64, scopes []telemetry.Scope) {
		for len(batches) > 0 && batches[0].EndFrame() <= frame {
			batches = batches[1:]
		}
		if len(batches) > 0 && batches[0].FirstFrame <= frame {
			batches[0].Scopes = append(batches[0].Scopes, scopes...)
		}
	})
}

package capture

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"unsafe"

	"github.com/telemd/telemd/internal/lib/scratch"
)

type recordKind uint8

const (
	scopeRecord recordKind = iota
	// openRecord is a scope that had not ended when the trace did.
	openRecord
	instantRecord
	counterRecord
	// A beginRecord and an endRecord are the halves of a scope, until they are paired.
	beginRecord
	endRecord
)

// record is one event of a trace. It has no pointers, so that it can be written to disk as it is.
type record struct {
	// start and length are in ns, on the trace's own clock.
	start, length int64
	// order settles ties, the outer scope first.
	order uint32
	// thread, name and subject are indexes into the trace's tables.
	thread, name, subject uint32
	// value is a counter's. In an export it is also a frame's exact time, or a scope's start within its frame.
	value float32
	kind  recordKind
}

func (r record) end() int64 { return r.start + r.length }

// compareRecords puts a scope before those within it.
func compareRecords(a, b record) int {
	switch {
	case a.start != b.start:
		return cmp.Compare(a.start, b.start)
	case a.length != b.length:
		return cmp.Compare(b.length, a.length)
	}
	return cmp.Compare(a.order, b.order)
}

const (
	recordBytes = int(unsafe.Sizeof(record{}))
	// stretchRecords are sorted in memory at a time, and take 20 MB.
	stretchRecords = 1 << 19
	// bufferRecords are read back at a time from each stretch.
	bufferRecords = 1 << 10
)

// sorter is an external merge sort: it writes sorted stretches of records to a
// temporary file, which goes when the garbage collector finds it unused.
type sorter struct {
	held      []record
	file      *os.File
	stretches []*io.SectionReader
	size      int64
	// err is the first failure to write. Records that come after it are lost.
	err error
}

func bytesOf(records []record) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(records))), len(records)*recordBytes)
}

func (s *sorter) add(r record) {
	s.held = append(s.held, r)
	if len(s.held) == stretchRecords {
		s.spill()
	}
}

func (s *sorter) spill() {
	records := s.held
	s.held = s.held[:0]
	if s.err == nil && s.file == nil {
		s.file, s.err = scratch.Create()
	}
	if s.err != nil {
		return
	}
	slices.SortFunc(records, compareRecords)
	var written int
	written, s.err = s.file.WriteAt(bytesOf(records), s.size)
	s.stretches = append(s.stretches, io.NewSectionReader(s.file, s.size, int64(written)))
	s.size += int64(written)
}

// finish ends the adding. Only a small trace stays in memory, since a tour may open hundreds.
func (s *sorter) finish() error {
	if len(s.held) > 16*bufferRecords {
		s.spill()
	}
	s.held = slices.SortedFunc(slices.Values(s.held), compareRecords)
	if s.err != nil {
		return fmt.Errorf("a trace is sorted in a temporary file, which failed: %w; free some space, or set TMPDIR", s.err)
	}
	return nil
}

// each visits the records in order. It may be called any number of times after finish.
func (s *sorter) each(ctx context.Context, visit func(record) error) error {
	var cursors cursorHeap
	if len(s.held) > 0 {
		cursors = append(cursors, &cursor{ahead: s.held})
	}
	for _, stretch := range s.stretches {
		c := &cursor{stretch: stretch, buffer: make([]record, bufferRecords)}
		if err := c.refill(); err != nil {
			return err
		}
		cursors = append(cursors, c)
	}
	heap.Init(&cursors)
	for len(cursors) > 0 {
		c := cursors[0]
		if err := visit(c.ahead[0]); err != nil {
			return err
		}
		c.ahead = c.ahead[1:]
		if len(c.ahead) == 0 {
			if err := cmp.Or(ctx.Err(), c.refill()); err != nil {
				return err
			}
		}
		if len(c.ahead) == 0 {
			heap.Pop(&cursors)
		} else {
			heap.Fix(&cursors, 0)
		}
	}
	return nil
}

// cursor reads one sorted stretch.
type cursor struct {
	stretch       *io.SectionReader
	offset        int64
	buffer, ahead []record
}

func (c *cursor) refill() error {
	if c.stretch == nil || c.offset == c.stretch.Size() {
		return nil
	}
	c.ahead = c.buffer[:min(len(c.buffer), int(c.stretch.Size()-c.offset)/recordBytes)]
	n, err := c.stretch.ReadAt(bytesOf(c.ahead), c.offset)
	c.offset += int64(n)
	return err
}

type cursorHeap []*cursor

func (h cursorHeap) Len() int           { return len(h) }
func (h cursorHeap) Less(i, j int) bool { return compareRecords(h[i].ahead[0], h[j].ahead[0]) < 0 }
func (h cursorHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursorHeap) Push(c any)        { *h = append(*h, c.(*cursor)) }

func (h *cursorHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/spans"
	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

// GameThread is the thread that runs the frame, and that of a scope which names none.
const GameThread = "game"

// Scope is a named stretch of one thread's time in one frame. Nesting follows
// from the times; of two with the same times, the earlier in the batch holds the later.
type Scope struct {
	// Frame counts from the start of the run, not of the batch.
	Frame  uint64 `json:"frame"`
	Thread string `json:"thread,omitempty"`
	Name   string `json:"name"`
	// Subject is what the scope worked on, such as an agent's class or an asset's path.
	Subject string `json:"subject,omitempty"`
	// StartMS counts from the frame's start, and is negative if the scope began before it.
	StartMS float32 `json:"start_ms"`
	MS      float32 `json:"ms"`
}

// CompareScopes orders scopes by frame, thread and start, the longer first. The
// game thread leads. After a stable sort, every scope follows those that hold it.
func CompareScopes(a, b Scope) int {
	if a.Frame != b.Frame {
		return cmp.Compare(a.Frame, b.Frame)
	}
	if order := strings.Compare(a.otherThread(), b.otherThread()); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.StartMS, b.StartMS), cmp.Compare(b.MS, a.MS))
}

// otherThread is empty for the game thread, however that is given.
func (s *Scope) otherThread() string {
	if s.Thread == GameThread {
		return ""
	}
	return s.Thread
}

// scopePayload is Batch.Scopes.
type scopePayload struct{}

func (scopePayload) toJSON(b *Batch, j *jsonBatch) {
	j.Scopes = convert(b.Scopes, func(s Scope) jsonScope {
		return jsonScope{
			Frame: jsonUint(s.Frame), Thread: s.otherThread(), Name: s.Name, Subject: s.Subject,
			StartMS: jsonFloat(s.StartMS), MS: jsonFloat(s.MS),
		}
	})
}

func (scopePayload) fromJSON(b *Batch, j *jsonBatch) {
	b.Scopes = convert(j.Scopes, func(s jsonScope) Scope {
		return Scope{
			Frame: uint64(s.Frame), Thread: s.Thread, Name: s.Name, Subject: s.Subject,
			StartMS: float32(cmp.Or(s.StartMS, s.CamelStartMS)), MS: float32(s.MS),
		}
	})
}

func (scopePayload) toProto(b *Batch, m *wirepb.Batch) {
	if len(b.Scopes) == 0 {
		return
	}
	refs := map[string]uint32{"": 0}
	refTo := func(text string) uint32 {
		ref, listed := refs[text]
		if !listed {
			m.ScopeTexts = append(m.ScopeTexts, text)
			ref = uint32(len(m.ScopeTexts))
			refs[text] = ref
		}
		return ref
	}
	messages := make([]wirepb.Scope, len(b.Scopes))
	m.Scopes = make([]*wirepb.Scope, len(b.Scopes))
	for i := range b.Scopes {
		s, msg := &b.Scopes[i], &messages[i]
		msg.Frame, msg.StartMs, msg.Ms = s.Frame, s.StartMS, s.MS
		msg.ThreadRef, msg.NameRef, msg.SubjectRef = refTo(s.otherThread()), refTo(s.Name), refTo(s.Subject)
		m.Scopes[i] = msg
	}
}

func (scopePayload) fromProto(b *Batch, m *decodedProto) {
	b.Scopes = convert(m.Scopes, func(s *wirepb.Scope) Scope {
		return Scope{Frame: s.Frame, Thread: s.Thread, Name: s.Name, Subject: s.Subject, StartMS: s.StartMs, MS: s.Ms}
	})
}

func (scopePayload) normalize(b *Batch) {
	for i := range b.Scopes {
		b.Scopes[i].Thread = cmp.Or(b.Scopes[i].Thread, GameThread)
	}
	if !slices.IsSortedFunc(b.Scopes, CompareScopes) {
		slices.SortStableFunc(b.Scopes, CompareScopes)
	}
}

func (scopePayload) extend(b, next *Batch) { b.Scopes = append(b.Scopes, next.Scopes...) }

func (scopePayload) digest(b *Batch, d *digester) {
	for i := range b.Scopes {
		s := &b.Scopes[i]
		d.number(s.Frame)
		d.number(uint64(math.Float32bits(s.StartMS))<<32 | uint64(math.Float32bits(s.MS)))
		d.text(s.otherThread())
		d.text(s.Name)
		d.text(s.Subject)
	}
}

func (scopePayload) check(b *Batch) error {
	if len(b.Scopes) == 0 {
		return nil
	}
	if len(b.Scopes) > MaxBatchScopes {
		return fmt.Errorf("the batch holds %d scopes, over the limit of %d; send batches more often, or the scopes of fewer frames",
			len(b.Scopes), MaxBatchScopes)
	}
	names, threads := map[string]struct{}{}, map[string]struct{}{}
	for i := range b.Scopes {
		s := &b.Scopes[i]
		if err := s.check(b); err != nil {
			return fmt.Errorf("scopes[%d]: %w", i, err)
		}
		names[s.Name], threads[s.otherThread()] = struct{}{}, struct{}{}
	}
	if len(names) > MaxScopeNames {
		return fmt.Errorf("the batch's scopes have %d distinct names, over the limit of %d; put ids and paths in the subject, not the name",
			len(names), MaxScopeNames)
	}
	if len(threads) > MaxScopeThreads {
		return fmt.Errorf("the batch's scopes are on %d threads, over the limit of %d; give short-lived threads the names of those before them",
			len(threads), MaxScopeThreads)
	}
	return checkScopeDepth(b.Scopes)
}

func (s *Scope) check(b *Batch) error {
	switch {
	case s.Name == "":
		return errors.New("it has no name")
	case s.Frame < b.FirstFrame || s.Frame >= b.EndFrame():
		return fmt.Errorf("it is at frame %d, outside the batch's %d frames from %d; count a scope's frame from the start of the run",
			s.Frame, len(b.FrameMS), b.FirstFrame)
	case !(s.MS >= 0 && s.MS <= maxFrameMS):
		return fmt.Errorf("ms is %v; a scope's time is finite, in milliseconds, from 0 to one day", s.MS)
	case !(s.StartMS >= -maxFrameMS && s.StartMS <= maxFrameMS):
		return fmt.Errorf("start_ms is %v; give milliseconds from the start of its frame, within a day of it", s.StartMS)
	}
	return cmp.Or(checkName("name", s.Name), checkName("thread", s.Thread), checkName("subject", s.Subject))
}

func checkScopeDepth(scopes []Scope) error {
	if len(scopes) <= MaxScopeDepth {
		return nil
	}
	if !slices.IsSortedFunc(scopes, CompareScopes) {
		scopes = slices.Clone(scopes)
		slices.SortFunc(scopes, CompareScopes)
	}
	var lane []spans.Span
	for i := range scopes {
		s := &scopes[i]
		lane = append(lane, spans.Span{Start: float64(s.StartMS), End: float64(s.StartMS) + float64(s.MS)})
		if next := i + 1; next < len(scopes) && scopes[next].Frame == s.Frame && scopes[next].otherThread() == s.otherThread() {
			continue
		}
		spans.Nest(lane)
		if slices.ContainsFunc(lane, func(span spans.Span) bool { return span.Depth >= MaxScopeDepth }) {
			return fmt.Errorf("the scopes of frame %d on thread %.60q nest deeper than the limit of %d; leave the scope out of a function that calls itself",
				s.Frame, cmp.Or(s.Thread, GameThread), MaxScopeDepth)
		}
		lane = lane[:0]
	}
	return nil
}

package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// ScopedFrames lists a run's frames that have scopes, in order.
func (s *Service) ScopedFrames(ctx context.Context, run string) ([]api.ScopedFrame, error) {
	record, err := s.Store.RunRecord(ctx, run)
	if err != nil {
		return nil, err
	}
	listed := []api.ScopedFrame{}
	scoped, err := s.Store.ScopedFrames(ctx, run)
	if err != nil || len(scoped) == 0 {
		return listed, err
	}
	frames, err := s.Store.Frames(ctx, record)
	if err != nil {
		return nil, err
	}
	for _, f := range scoped {
		if index, held := frames.Index(f.Frame); held {
			listed = append(listed, api.ScopedFrame{Frame: f.Frame, TimeMS: frames.TimeMS[index], FrameMS: frames.FrameMS[index], Scopes: f.Scopes})
		}
	}
	return listed, nil
}

// Scopes returns a page of a run's scopes.
func (s *Service) Scopes(ctx context.Context, run string, request api.ScopesRequest) (api.RunScopes, error) {
	const scopesInPage = 50_000
	page := api.RunScopes{Scopes: []telemetry.Scope{}}
	if _, err := s.Store.RunRecord(ctx, run); err != nil {
		return page, err
	}
	scoped, err := s.Store.ScopedFrames(ctx, run)
	if err != nil {
		return page, err
	}
	scoped = slices.DeleteFunc(scoped, func(f store.ScopedFrame) bool {
		return f.Frame < request.FromFrame || request.ToFrame > 0 && f.Frame > request.ToFrame
	})
	count := 0
	for scopes := 0; count < len(scoped) && scopes < scopesInPage; count++ {
		scopes += scoped[count].Scopes
	}
	if count < len(scoped) {
		page.NextFrame = &scoped[count].Frame
	}
	err = s.Store.EachScopedFrame(ctx, run, scoped[:count], func(_ uint64, scopes []telemetry.Scope) { page.Scopes = append(page.Scopes, scopes...) })
	return page, err
}

// FrameScopes returns one frame's call tree, with its self times against a normal frame's.
func (s *Service) FrameScopes(ctx context.Context, run string, number uint64) (api.FrameScopes, error) {
	record, frames, err := s.someFrames(ctx, run)
	if err != nil {
		return api.FrameScopes{}, err
	}
	index, held := frames.Index(number)
	if !held {
		return api.FrameScopes{}, model.NotFound("run %s has no frame %d; the nearest is %d", run, number, frames.Frame[min(index, len(frames.Frame)-1)])
	}
	usualMS, known := baselineOf(&frames.Timeline, index, record.Run.BudgetMS*(1+analysis.BudgetMargin), record.Run.Sampled).of(frames.FrameMS, 0)
	if !known {
		usualMS = float64(frames.FrameMS[index])
	}
	c, err := s.readCallTree(ctx, run, &frames.Timeline, index, usualMS)
	if err != nil {
		return api.FrameScopes{}, err
	}
	return c.describe(run, usualMS), nil
}

// callTree is a frame's tree, and what is made of it.
type callTree struct {
	*calltree.Tree
	normal         calltree.Normal
	blame          calltree.Blame
	previous, next *uint64
}

// readCallTree measures a frame against the frames that a finding does. The first of a run have only later ones to go by.
func (s *Service) readCallTree(ctx context.Context, run string, t *analysis.Timeline, index int, usualMS float64) (c callTree, err error) {
	number := t.Frame[index]
	c.Tree = &calltree.Tree{Frame: number, FrameMS: float64(t.FrameMS[index])}
	scoped, err := s.Store.ScopedFrames(ctx, run)
	if err != nil {
		return c, err
	}
	at, has := slices.BinarySearchFunc(scoped, number, func(f store.ScopedFrame, frame uint64) int { return cmp.Compare(f.Frame, frame) })
	before, own, after := scoped[:at], scoped[at:at], scoped[at:]
	if has {
		own, after = scoped[at:at+1], scoped[at+1:]
	}
	if len(before) > 0 {
		c.previous = new(before[len(before)-1].Frame)
	}
	if len(after) > 0 {
		c.next = new(after[0].Frame)
	}
	if !has && (c.previous == nil || *c.previous+1 != number) {
		return c, nil
	}

	var earlier, later calltree.History
	read := func(frames []store.ScopedFrame, into *calltree.History) error {
		return s.Store.EachScopedFrame(ctx, run, frames, func(frame uint64, scopes []telemetry.Scope) {
			i, _ := t.Index(frame)
			if tree := calltree.Nest(scopes, float64(t.FrameMS[i])); frame == number {
				c.Tree = tree
			} else {
				into.Add(tree)
			}
		})
	}
	before = inPlay(t, before)
	if err := read(slices.Concat(before[max(len(before)-calltree.HistoryFrames, 0):], own), &earlier); err != nil {
		return c, err
	}
	c.normal, c.blame = earlier.Normal(usualMS), earlier.Blame(c.Tree, usualMS)
	if c.normal.Frames() == 0 {
		after = inPlay(t, after)
		err = read(after[:min(len(after), calltree.HistoryFrames)], &later)
		c.normal = later.Normal(usualMS)
		if index == 0 {
			c.blame = later.Blame(c.Tree, usualMS)
		}
	}
	return c, err
}

func inPlay(t *analysis.Timeline, frames []store.ScopedFrame) []store.ScopedFrame {
	return slices.DeleteFunc(slices.Clone(frames), func(f store.ScopedFrame) bool {
		index, held := t.Index(f.Frame)
		return !held || t.SpanAt(index).Phase != telemetry.PhasePlay
	})
}

func (c callTree) describe(run string, usualMS float64) api.FrameScopes {
	out := api.FrameScopes{
		Run: run, Frame: c.Frame, FrameMS: c.FrameMS, NormalMS: usualMS, NormalFrames: c.normal.Frames(),
		Threads: []string{}, Scopes: make([]api.Scope, len(c.Nodes)), SelfTimes: []api.SelfTime{}, UnmeasuredMS: c.UnmeasuredMS(),
		Causes: append([]analysis.Cause{}, c.blame.Causes...), Warnings: append([]string{}, c.Warnings()...), Previous: c.previous, Next: c.next,
	}
	main := c.MainThread()
	for i, n := range c.Nodes {
		out.Scopes[i] = api.Scope{
			Thread: n.Thread, Name: n.Name, Subject: n.Subject, Parent: n.Parent, Depth: n.Depth, StartMS: n.StartMS, MS: n.MS, SelfMS: float32(n.SelfMS),
		}
		switch {
		case i > 0 && n.Thread == c.Nodes[i-1].Thread:
		case n.Thread == main:
			out.Threads = slices.Insert(out.Threads, 0, n.Thread)
		default:
			out.Threads = append(out.Threads, n.Thread)
		}
	}
	for _, self := range c.SelfTimes() {
		row := api.SelfTime{Thread: self.Thread, Name: self.Name, Calls: self.Calls, SelfMS: self.MS}
		if out.NormalFrames > 0 {
			row.NormalMS = new(c.normal.SelfMS(self.Name, self.Thread == main))
		}
		out.SelfTimes = append(out.SelfTimes, row)
	}
	if out.NormalFrames > 0 {
		out.NormalUnmeasuredMS = new(c.normal.UnmeasuredMS())
	}
	return out
}

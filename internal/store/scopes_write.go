package store

import (
	"context"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/telemd/telemd/internal/calltree"
)

// scopeColumns serves both the writing and the reading of scope_rows.
type scopeColumns struct {
	run                       proto.ColStr
	day                       proto.ColDate
	frame, firstFrame, digest proto.ColUInt64
	frames, count             proto.ColUInt32
	thread, name, subject     *proto.ColArr[string]
	depth                     *proto.ColArr[uint16]
	startMS, ms, selfMS       *proto.ColArr[float32]
}

func newScopeColumns() *scopeColumns {
	return &scopeColumns{
		thread: lowCardinality().Array(), name: lowCardinality().Array(), subject: lowCardinality().Array(), depth: new(proto.ColUInt16).Array(),
		startMS: new(proto.ColFloat32).Array(), ms: new(proto.ColFloat32).Array(), selfMS: new(proto.ColFloat32).Array(),
	}
}

func (c *scopeColumns) input() proto.Input {
	return proto.Input{
		{Name: "run_id", Data: &c.run}, {Name: "run_day", Data: &c.day}, {Name: "frame", Data: &c.frame},
		{Name: "first_frame", Data: &c.firstFrame}, {Name: "frames", Data: &c.frames}, {Name: "digest", Data: &c.digest},
		{Name: "scope_count", Data: &c.count}, {Name: "scope_thread", Data: c.thread}, {Name: "scope_name", Data: c.name},
		{Name: "scope_subject", Data: c.subject}, {Name: "scope_depth", Data: c.depth},
		{Name: "scope_start_ms", Data: c.startMS}, {Name: "scope_ms", Data: c.ms}, {Name: "scope_self_ms", Data: c.selfMS},
	}
}

func (c *scopeColumns) append(a *Arrival) {
	for tree := range calltree.Trees(a.Batch) {
		c.run.Append(a.Run.ID)
		c.day = append(c.day, a.day())
		c.frame.Append(tree.Frame)
		c.firstFrame.Append(a.FirstFrame)
		c.frames.Append(uint32(len(a.FrameMS)))
		c.digest.Append(a.Digest)
		c.count.Append(uint32(len(tree.Nodes)))
		appendEach(c.thread, tree.Nodes, func(n *calltree.Node) string { return n.Thread })
		appendEach(c.name, tree.Nodes, func(n *calltree.Node) string { return n.Name })
		appendEach(c.subject, tree.Nodes, func(n *calltree.Node) string { return n.Subject })
		appendEach(c.depth, tree.Nodes, func(n *calltree.Node) uint16 { return uint16(n.Depth) })
		appendEach(c.startMS, tree.Nodes, func(n *calltree.Node) float32 { return n.StartMS })
		appendEach(c.ms, tree.Nodes, func(n *calltree.Node) float32 { return n.MS })
		appendEach(c.selfMS, tree.Nodes, func(n *calltree.Node) float32 { return float32(n.SelfMS) })
	}
}

// writeScopes stores the arrivals' scopes, in inserts of a bounded size. Unlike
// the other columns these are not kept, as most groups have no scopes.
func (w *BatchWriter) writeScopes(ctx context.Context, arrivals []Arrival) error {
	const scopesAtOnce = 1 << 18
	var c *scopeColumns
	for i := range arrivals {
		if len(arrivals[i].Scopes) > 0 {
			if c == nil {
				c = newScopeColumns()
			}
			c.append(&arrivals[i])
		}
		if c == nil || c.ms.Data.Rows() < scopesAtOnce && i < len(arrivals)-1 {
			continue
		}
		if err := w.send(ctx, "scope_rows", c.input()); err != nil {
			return err
		}
		c = nil
	}
	return nil
}

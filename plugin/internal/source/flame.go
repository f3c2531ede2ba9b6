package source

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"

	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// flame gives one frame's scopes as Grafana's flame graph takes them.
func (s *Source) flame(ctx context.Context, r request) (data.Frames, error) {
	run, number, err := s.chooseFrame(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case run == "":
		// The panel has no text for this. It crashes on a frame with no rows, and draws no bar that has no length.
		return flameFrame([]flameRow{{label: "No frame with scopes matches the filters and the time range", totalNS: 1, selfNS: 1}}), nil
	}
	tree, err := get[api.FrameScopes](ctx, s, fmt.Sprintf("/runs/%s/frames/%d/scopes", url.PathEscape(run), number), nil)
	if err != nil {
		return nil, err
	}
	if len(tree.Scopes) == 0 {
		return nil, model.NotFound("frame %d of %s has no scopes; they are sent for slow frames and a few normal ones%s", number, run, nearestScoped(tree))
	}
	return flameFrame(flameRows(tree)), nil
}

func nearestScoped(tree api.FrameScopes) string {
	if nearest := cmp.Or(tree.Next, tree.Previous); nearest != nil {
		return fmt.Sprintf(", such as frame %d", *nearest)
	}
	return ""
}

// chooseFrame takes the frame that is named, or else the worst of the costliest culprit,
// or else the newest run's slowest with scopes. The run is empty if there is none.
func (s *Source) chooseFrame(ctx context.Context, r request) (run string, frame uint64, err error) {
	if len(r.Filter["frame"]) > 0 {
		return r.namedFrame()
	}
	r.Limit = 1
	culprits, err := s.readCulprits(ctx, r)
	switch {
	case len(culprits) > 0:
		return culprits[0].WorstRun, culprits[0].WorstFrame, nil
	case err != nil, len(r.Filter["culprit"]) > 0:
		return "", 0, err
	}
	runs, err := get[[]model.Run](ctx, s, "/runs", r.runFilter())
	if err != nil || len(runs) == 0 {
		return "", 0, err
	}
	scoped, err := get[[]api.ScopedFrame](ctx, s, "/runs/"+url.PathEscape(runs[0].ID)+"/scoped-frames", nil)
	if err != nil || len(scoped) == 0 {
		return "", 0, err
	}
	return runs[0].ID, slices.MaxFunc(scoped, func(a, b api.ScopedFrame) int { return cmp.Compare(a.FrameMS, b.FrameMS) }).Frame, nil
}

func (r request) namedFrame() (run string, frame uint64, err error) {
	run, runErr := only("run", r.Filter["run"])
	named, frameErr := only("frame", r.Filter["frame"])
	frame, parseErr := strconv.ParseUint(named, 10, 64)
	switch {
	case runErr != nil, frameErr != nil:
		return "", 0, cmp.Or(runErr, frameErr)
	case parseErr != nil:
		return "", 0, model.Invalid("the frame is %.40q; give its number", named)
	case run == "":
		return "", 0, model.Invalid("frame %d of which run? Choose one, or leave the frame out", frame)
	}
	return run, frame, nil
}

// bar is the calls of one scope by one path, added up.
type bar struct {
	name, subject string
	// selfNS is whole, so that children add up to no more than their parent.
	selfNS   int64
	children []*bar
	byName   map[string]*bar
}

// add counts a call within b. A bar keeps a subject only if all its calls have the same.
func (b *bar) add(name, subject string, selfMS float64) *bar {
	child := b.byName[name]
	switch {
	case child == nil:
		if b.byName == nil {
			b.byName = map[string]*bar{}
		}
		child = &bar{name: name, subject: subject}
		b.byName[name], b.children = child, append(b.children, child)
	case child.subject != subject:
		child.subject = ""
	}
	child.selfNS += int64(math.Round(selfMS * 1e6))
	return child
}

type flameRow struct {
	label           string
	level           int64
	totalNS, selfNS int64
}

// appendRows adds a bar and then those within it, which is how the format tells a tree.
func (b *bar) appendRows(rows []flameRow, level int64) []flameRow {
	at := len(rows)
	rows = append(rows, flameRow{label: join(" · ", b.name, b.subject), level: level, totalNS: b.selfNS, selfNS: b.selfNS})
	for _, child := range b.children {
		first := len(rows)
		rows = child.appendRows(rows, level+1)
		rows[at].totalNS += rows[first].totalNS
	}
	return rows
}

// flameRows stands the threads side by side under one root, since a flame graph has no lanes.
func flameRows(tree api.FrameScopes) []flameRow {
	root := &bar{name: fmt.Sprintf("All threads in frame %d of %s, which took %.1f ms", tree.Frame, tree.Run, tree.FrameMS)}
	threadBar := func(thread string) *bar { return root.add("["+thread+"]", "", 0) }
	for _, thread := range tree.Threads {
		threadBar(thread)
	}
	bars := make([]*bar, len(tree.Scopes))
	for i, scope := range tree.Scopes {
		parent := threadBar(scope.Thread)
		if scope.Parent >= 0 {
			parent = bars[scope.Parent]
		}
		bars[i] = parent.add(scope.Name, scope.Subject, float64(scope.SelfMS))
	}
	const roundingMS = 0.001
	if tree.UnmeasuredMS > roundingMS {
		threadBar(tree.Threads[0]).add(analysis.Unmeasured, "", tree.UnmeasuredMS)
	}
	return root.appendRows(nil, 0)
}

func flameFrame(rows []flameRow) data.Frames {
	// The panel knows a time by this unit alone.
	inNS := &data.FieldConfig{Unit: "ns"}
	return data.Frames{data.NewFrame("flame",
		column("level", rows, func(r flameRow) int64 { return r.level }),
		column("value", rows, func(r flameRow) int64 { return r.totalNS }).SetConfig(inNS),
		column("self", rows, func(r flameRow) int64 { return r.selfNS }).SetConfig(inNS),
		column("label", rows, func(r flameRow) string { return r.label }),
	).SetMeta(&data.FrameMeta{PreferredVisualization: data.VisTypeFlameGraph})}
}

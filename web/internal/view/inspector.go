package view

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// Inspector is one frame laid out for reading.
type Inspector struct {
	api.Frame
	// Times are the stats in milliseconds as a tree, the largest first; Others are the rest.
	Times, Others []InspectorRow
}

// InspectorRow is one stat of a frame.
type InspectorRow struct {
	Name, Value, Normal string
	Depth               int
	// Stands says that it is well above its normal value.
	Stands bool
}

// NewInspector leaves out the times that are next to nothing in both frames.
func NewInspector(frame api.Frame) *Inspector {
	const negligibleMS, deepest = 0.005, 2
	in := &Inspector{Frame: frame}
	isTime := map[string]bool{}
	for _, stat := range frame.Stats {
		isTime[strings.ToLower(stat.Name)] = stat.Unit == "ms"
	}
	children := map[string][]api.FrameStat{}
	for _, stat := range frame.Stats {
		parent := strings.ToLower(stat.Parent)
		if !isTime[parent] {
			parent = ""
		}
		if stat.Unit == "ms" {
			children[parent] = append(children[parent], stat)
		} else {
			in.Others = append(in.Others, inspectorRow(stat, 0, 1))
		}
	}
	// Each family is taken once, since stats may declare a circle of parents.
	var walk func(parent string, depth int)
	walk = func(parent string, depth int) {
		family := children[parent]
		delete(children, parent)
		slices.SortStableFunc(family, func(a, b api.FrameStat) int { return cmp.Compare(b.Value, a.Value) })
		for _, stat := range family {
			if math.Abs(stat.Value) >= negligibleMS || stat.Normal != nil && *stat.Normal >= negligibleMS {
				in.Times = append(in.Times, inspectorRow(stat, min(depth, deepest), frame.NormalMS/50))
			}
			walk(strings.ToLower(stat.Name), depth+1)
		}
	}
	walk("", 0)
	for _, stat := range frame.Stats {
		walk(strings.ToLower(stat.Parent), 0)
	}
	return in
}

func inspectorRow(stat api.FrameStat, depth int, leastRise float64) InspectorRow {
	write := plaintext.Reading
	if stat.Unit == "ms" {
		write = plaintext.Number
	}
	row := InspectorRow{Name: stat.Name, Value: write(stat.Value), Normal: "–", Depth: depth}
	if stat.Normal != nil {
		row.Normal = write(*stat.Normal)
		row.Stands = stat.Unit != "" && stat.Value-*stat.Normal >= max(leastRise, 0.25**stat.Normal)
	}
	return row
}

package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/telemd/telemd/analysis/internal/steady"
	"github.com/telemd/telemd/telemetry"
)

const (
	// spikeRatio is how much longer than usual a frame is when it has a cause of its own.
	spikeRatio = 1.5
	// A share under either floor is noise, and goes to the unexplained rest.
	leastCauseMS    = 0.01
	leastCauseShare = 0.02

	defaultMaxCauses = 8
)

// Means is the mean of each stat over some frames, or its value in one frame.
type Means struct {
	FrameMS float64
	Stats   []StatMean
	// BudgetMS is the frames' budget, and SteadyMS the time that they keep to
	// if they are steady. Both help to tell the bound, and either may be 0.
	BudgetMS, SteadyMS float64
}

// StatMean is one stat of Means. A mean that is not finite is absent.
type StatMean struct {
	telemetry.StatInfo
	Mean float64
}

// Means returns the zone's means, for Explain.
func (z ZoneSummary) Means() Means {
	m := Means{FrameMS: z.FrameMS.Mean, Stats: make([]StatMean, len(z.Stats))}
	for i, stat := range z.Stats {
		m.Stats[i] = StatMean{stat.StatInfo, stat.Mean}
	}
	return m
}

// ExplainOptions say what to explain. The zero value explains frame time.
type ExplainOptions struct {
	// Stat is the time to split instead, such as gpu_ms under a frame cap.
	Stat string
	// MaxCauses bounds the causes, and the savings. The default is 8.
	MaxCauses int
}

// Explanation says where added milliseconds went. Its causes, its savings and
// its unexplained rest add up to AddedMS.
type Explanation struct {
	// Bound is what bounds the later frames: game_ms, render_ms, rhi_ms, gpu_ms
	// or one of the Bound constants. It is empty if the stats cannot tell.
	Bound   string  `json:"bound,omitempty"`
	BoundMS float64 `json:"bound_ms,omitempty"`
	// BoundBasis gives the evidence, and BoundAdvice what to try or to record
	// next. Both are empty if the bound is a thread whose time is recorded.
	BoundBasis  string `json:"bound_basis,omitempty"`
	BoundAdvice string `json:"bound_advice,omitempty"`
	// Stat is the thread or stat whose time was split.
	Stat string `json:"stat"`
	// AddedMS is the change in frame time, or in Stat if that was asked for or
	// changed by more: a thread first uses up the time that it spent waiting.
	AddedMS float64 `json:"added_ms"`
	// Causes cost more, and are never nil. Savings cost less, and are
	// negative. Both come largest first.
	Causes        []Cause `json:"causes"`
	Savings       []Cause `json:"savings,omitempty"`
	UnexplainedMS float64 `json:"unexplained_ms"`
	// WaitingMS takes AddedMS to the change in frame time, where that is explained.
	// It is negative when the thread used up time that it had spent waiting.
	WaitingMS float64 `json:"waiting_ms,omitempty"`
}

// Explain finds what bounds the frame, and splits the time added
// between two sets of means among the most specific stats within it. With the
// zero Means as before, it splits all the time of after.
func Explain(before, after Means, opts ExplainOptions) Explanation {
	return newCostTree(before, after).explain(opts)
}

func (t *costTree) explain(opts ExplainOptions) Explanation {
	frame := t.node(telemetry.FrameStat)
	x := Explanation{Causes: []Cause{}}
	x.setBound(t.clues(afterSide))

	root := t.named(opts.Stat)
	ofFrame := opts.Stat == "" || root == frame
	if ofFrame {
		root = t.moved()
		x.AddedMS = frame.change()
	}
	if root == nil {
		x.Stat = opts.Stat
		return x
	}
	x.Stat = root.name
	if math.Abs(root.change()) > math.Abs(x.AddedMS) {
		x.AddedMS = root.change()
	}
	if ofFrame {
		x.WaitingMS = frame.change() - x.AddedMS
	}

	shares := t.split(root)
	slices.SortStableFunc(shares, func(a, b Cause) int { return cmp.Compare(math.Abs(b.MS), math.Abs(a.MS)) })
	x.UnexplainedMS = x.AddedMS
	floor, most := max(leastCauseMS, leastCauseShare*math.Abs(x.AddedMS)), cmp.Or(opts.MaxCauses, defaultMaxCauses)
	for _, share := range shares {
		switch {
		case share.MS >= floor && len(x.Causes) < most:
			x.Causes = append(x.Causes, share)
		case share.MS <= -floor && len(x.Savings) < most:
			x.Savings = append(x.Savings, share)
		default:
			continue
		}
		x.UnexplainedMS -= share.MS
	}
	return x
}

func (x *Explanation) setBound(c clues) {
	b := c.bound()
	x.Bound, x.BoundMS = b.kind, b.ms
	x.BoundBasis, x.BoundAdvice = c.describe(b)
}

// ExplainFrame splits what one frame took beyond a usual one. Earlier is the
// frame of play just before it, or the zero Means if there is none.
func ExplainFrame(usual, frame, earlier Means) Explanation {
	explain := func(frame Means) Explanation {
		t := newCostTree(usual, frame)
		t.spike = frame.FrameMS >= spikeRatio*usual.FrameMS || t.clues(afterSide).shownLate()
		x := t.explain(ExplainOptions{})
		// One frame cannot show a limiter, but an ordinary one shares that of its neighbours.
		if c := t.clues(beforeSide); !t.spike && frame.FrameMS <= steady.EvenRatio*usual.FrameMS && c.bound().isLimiter() {
			x.setBound(c)
		}
		return x
	}
	x := explain(frame)
	explained := func(x Explanation) bool { return x.UnexplainedMS <= x.AddedMS/2 }
	// Time in or outside Present may be a wait for the GPU to finish the frame before.
	mayWaitForGPU := x.Bound == BoundCPU || x.Bound == BoundPresent
	// A frame that was itself long has used up its own stats.
	if explained(x) && !mayWaitForGPU || len(earlier.Stats) == 0 || earlier.FrameMS-usual.FrameMS > x.AddedMS/2 {
		return x
	}
	// Unreal's CSV profiler writes a frame's time one row after its timers, and
	// any pipelined renderer can present a long frame one frame late.
	late := explain(frame.orGreater(earlier))
	if explained(late) && late.Bound != BoundDisplay && (!explained(x) || late.Bound == boundGPU) {
		return late
	}
	return x
}

// orGreater returns m with each stat at the greater of its own and the other's value.
func (m Means) orGreater(other Means) Means {
	index := make(map[string]int, len(m.Stats))
	for i, stat := range m.Stats {
		index[stat.Name] = i
	}
	m.Stats = slices.Clone(m.Stats)
	for _, stat := range other.Stats {
		if i, held := index[stat.Name]; !held {
			m.Stats = append(m.Stats, stat)
		} else if stat.Mean > m.Stats[i].Mean {
			m.Stats[i] = stat
		}
	}
	return m
}

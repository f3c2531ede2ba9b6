package scopes

import (
	"cmp"
	"slices"

	"github.com/telemd/telemd/sdk/internal/batcher"
	"github.com/telemd/telemd/telemetry"
)

// worth is why a frame's scopes are wanted. From slow on, each may spend bytes that the one before must leave.
type worth int

const (
	worthNothing worth = iota
	worthSample
	worthNeighbour
	worthSlow
	worthHitch
	worthWorst
)

const (
	// These take in all that the daemon's hitch rule finds by default.
	slowRatio   = 1.5
	slowLeastMS = 2
	hitchRatio  = 3
	hitchMS     = 50
	freezeMS    = 500
	worseRatio  = 1.25

	normalRatio          = 1.15
	framesBeforeSample   = 4
	firstSamplePauseMS   = 250
	longestSamplePauseMS = 5000

	burstSeconds = 120
	sampleShare  = 0.25
)

// picker says which frames' scopes matter, and how many bytes each may take. It
// goes by the run's clock alone. Its rules are those of the C++ SDK's FramePicker.
type picker struct {
	phase        string
	phaseStartMS float64
	recent       [31]float32 // the phase's last frames
	frames       int
	afterSlow    bool
	nextSampleMS float64

	// Samples have a share of their own, so that a slow stretch still has frames to compare with.
	burstBytes, samplesOwe, othersOwe float64
	// worstMS is the longest frame sent since bytes ran short.
	worstMS float32
}

// note takes each frame in order. Ranking is dearer, and is left out for a frame that nothing hangs on.
func (p *picker) note(f *batcher.Frame, bytesPerSecond float64, ranked bool) worth {
	earned := bytesPerSecond * float64(f.MS) / 1000
	p.burstBytes = bytesPerSecond * burstSeconds
	p.samplesOwe = max(0, p.samplesOwe-earned*sampleShare)
	p.othersOwe = max(0, p.othersOwe-earned*(1-sampleShare))
	if p.allowance(worthSlow) >= p.frameBytes() {
		p.worstMS = 0
	}
	if phase := cmp.Or(f.Phase, telemetry.PhasePlay); phase != p.phase {
		p.phase, p.phaseStartMS, p.nextSampleMS, p.frames = phase, f.StartMS, f.StartMS, 0
	}
	w := worthNothing
	if ranked {
		w = p.rank(f)
	}
	p.afterSlow = w >= worthSlow
	p.recent[p.frames%len(p.recent)] = f.MS
	p.frames++
	return w
}

func (p *picker) rank(f *batcher.Frame) worth {
	var usual, previous float32
	if p.frames > 0 {
		recent := p.recent
		sorted := recent[:min(p.frames, len(recent))]
		slices.Sort(sorted)
		usual, previous = sorted[(len(sorted)-1)/2], p.recent[(p.frames-1)%len(p.recent)]
	}
	ms, playing := f.MS, p.phase == telemetry.PhasePlay
	slow := p.frames > 0 && ms > slowRatio*usual && ms > usual+slowLeastMS
	hitch := ms >= freezeMS || ms >= hitchMS && ms > slowRatio*min(usual, previous) || slow && ms > hitchRatio*usual
	switch {
	case hitch && playing && ms > worseRatio*p.worstMS:
		return worthWorst
	case hitch && playing:
		return worthHitch
	case hitch || slow:
		return worthSlow
	case playing && p.frames >= framesBeforeSample && f.StartMS >= p.nextSampleMS && ms <= normalRatio*usual:
		return worthSample
	case p.afterSlow:
		return worthNeighbour
	}
	return worthNothing
}

// frameBytes is the most that any frame may take.
func (p *picker) frameBytes() int { return int(p.burstBytes * sampleShare) }

// allowance is what a frame of this worth may take now.
func (p *picker) allowance(w worth) int {
	share := 0.5
	switch w {
	case worthSample:
		return int(max(0, p.burstBytes*sampleShare-p.samplesOwe))
	case worthHitch:
		share = 0.75
	case worthWorst:
		share = 1
	}
	return int(max(0, p.burstBytes*(1-sampleShare)*share-p.othersOwe))
}

func (p *picker) spend(w worth, f *batcher.Frame, bytes int) {
	if w == worthSample {
		p.samplesOwe += float64(bytes)
		// Samples come quickly at first, so that an early hitch has some.
		p.nextSampleMS = f.StartMS + min(max((f.StartMS-p.phaseStartMS)/2, firstSamplePauseMS), longestSamplePauseMS)
		return
	}
	p.othersOwe += float64(bytes)
	if w >= worthHitch {
		p.worstMS = max(p.worstMS, f.MS)
	}
}

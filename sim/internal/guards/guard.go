package guards

import (
	"github.com/telemd/telemd/sim/internal/perception"
	"github.com/telemd/telemd/sim/internal/scene"
	"github.com/telemd/telemd/sim/internal/world"
)

const (
	// Awareness rises and fades by so much a second.
	seeingRate, hearingRate, fadeRate = 0.8, 0.25, 0.12
	engageDistance                    = 1200
	gatherSeconds                     = 0.2
	fieldOfViewCosine                 = 0.17
)

type guard struct {
	perception.Turn
	perception.GuardState
	world.Pose
	// A guard walks a circle round its post.
	post  world.Vec
	angle float64

	tier    int
	quality perception.Quality
	// candidates is how many other pawns were within its range when it last gathered.
	candidates int
	// sawLast is the result of the traces that a worker last ran.
	sawLast                                    bool
	nextLook, nextListen, nextGather, nextSwap float64
}

func (g *guard) class() string {
	if g.Captain {
		return "captain"
	}
	return "guard"
}

func (g *guard) state() string {
	switch {
	case g.Engaged:
		return "engaged"
	case g.Awareness >= 0.5:
		return "alert"
	case g.Awareness > 0:
		return "suspicious"
	}
	return "idle"
}

func (g *guard) patrol(dt float64) {
	const radius, radiansPerSecond = 400, 0.25
	g.angle += radiansPerSecond * dt
	outward := world.Heading(g.angle)
	g.Pose = world.Pose{Pos: g.post.Add(outward.Scale(radius)), Facing: world.Vec{X: -outward.Y, Y: outward.X}}
}

// perceive runs one pass, and returns its cost on the game thread.
func (w *game) perceive(g *guard, t scene.Tick) (ms float64) {
	nearest, _ := world.Nearest(t.Players, g.Pos)
	distance, ahead := g.Bearing(t.Players[nearest].Pos)
	inView := distance <= w.VisionRange && (ahead >= fieldOfViewCosine || g.Awareness > 0.5)
	// A guard who was suspended has not been watching all that time.
	elapsed := min(g.Elapsed, 2*g.Interval)
	if w.Rolls(g.tier) {
		if inView && w.rng.Float64() < w.StatisticalRate*elapsed*(1-distance/w.VisionRange) {
			g.Awareness = max(g.Awareness, w.StatisticalConfidence)
		}
		return w.rollMS
	}

	ms = w.passMS
	if t.Now >= g.nextGather {
		found, examined := w.Grid.Count(g.Pos, max(w.VisionRange, w.HearingRange))
		g.candidates, g.nextGather = max(found-1, 0), t.Now+gatherSeconds
		ms += w.candidateMS * float64(examined)
	}
	if t.Now >= g.nextLook {
		g.nextLook = t.Now + w.VisionInterval*g.quality.SenseScale
		ms += w.look(g, inView, max(elapsed, w.VisionInterval))
	}
	if t.Now >= g.nextListen && g.tier <= w.SoundMaxTier {
		g.nextListen = t.Now + w.HearingInterval*g.quality.SenseScale
		ms += w.soundMS * float64(len(t.Players))
		if distance <= w.HearingRange {
			g.Awareness = min(g.Awareness+hearingRate*max(elapsed, w.HearingInterval), 1)
		}
	}
	return ms
}

func (w *game) look(g *guard, sees bool, elapsed float64) (ms float64) {
	traces := w.Traces(g.candidates, g.quality)
	w.traces.Add(traces)
	ms = w.traceMS * float64(traces)
	if w.TracesAsync() {
		w.workerCost.Add(ms)
		ms, sees, g.sawLast = 0, g.sawLast, sees
	}
	if sees {
		g.Awareness = min(g.Awareness+seeingRate*elapsed, 1)
	}
	return ms
}

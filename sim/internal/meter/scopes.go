package meter

import (
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// Call is work within a cost that has no stat of its own, so that only scopes can tell of it.
type Call struct {
	// Path names its scopes, the outermost first. The last does nearly all the work, on Subject.
	Path    []string
	Subject string
	// Worker, if set, is the thread that does it, while the cost's own waits in the scope WaitIn.
	Worker, WaitIn string
}

// AddCall charges work as Add does, as a frame's one call within the cost.
func (c *Cost) AddCall(ms float64, call Call) {
	c.work, c.call, c.callWork = c.work+ms, call, ms
}

// shortestScopeMS leaves out the costs that did nothing in a frame.
const shortestScopeMS = 0.001

// addScopes lays out each thread's costs end to end, as a game's timers would be. What a thread lost to a stall is under no scope.
func (m *Meter) addScopes(frameMS float64) {
	for _, c := range m.costs {
		switch {
		case c.parent != nil:
		case len(c.children) == 0:
			m.addScope(c, 0)
		default:
			m.addChildren(c, 0)
		}
	}
	if game := m.costs[0]; frameMS-game.ms >= shortestScopeMS {
		m.recorder.AddScope(telemetry.GameThread, gameWaitStat, "", game.ms, frameMS-game.ms)
	}
}

func (m *Meter) addChildren(c *Cost, startMS float64) (endMS float64) {
	for _, child := range c.children {
		m.addScope(child, startMS)
		startMS += child.ms
	}
	return startMS
}

func (m *Meter) addScope(c *Cost, startMS float64) {
	if c.ms < shortestScopeMS {
		return
	}
	thread := strings.TrimSuffix(c.thread.name, "_ms")
	m.recorder.AddScope(thread, c.name, "", startMS, c.ms)
	ownStartMS := m.addChildren(c, startMS)
	if c.callWork > 0 {
		ownMS := startMS + c.ms - ownStartMS
		callMS := ownMS * c.callWork / c.work
		m.addCall(thread, c.call, ownStartMS+(ownMS-callMS)/2, callMS)
	}
}

func (m *Meter) addCall(thread string, call Call, startMS, ms float64) {
	// Each scope does a little of its own before and after the one within it.
	const ownShare = 0.004
	if call.Worker != "" {
		m.recorder.AddScope(thread, call.WaitIn, "", startMS, ms)
		thread = call.Worker
	}
	for depth, name := range call.Path {
		startMS, ms = startMS+ms*ownShare/2, ms*(1-ownShare)
		subject := ""
		if depth == len(call.Path)-1 {
			subject = call.Subject
		}
		m.recorder.AddScope(thread, name, subject, startMS, ms)
	}
}

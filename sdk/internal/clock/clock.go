// Package clock reads the CPU's counter where that is steady, and Go's monotonic
// clock elsewhere. The counter is cheaper, and on Windows far finer.
package clock

import (
	"math"
	"os"
	"strings"
	"sync"
	"time"
)

const calibration = 5 * time.Millisecond

// Clock gives ticks, which may jump back when the machine wakes from sleep.
type Clock struct {
	useCounter bool
	origin     int64
	started    time.Time
	nsPerTick  float64
}

// Shared returns the process's clock. The first call takes a few milliseconds.
var Shared = sync.OnceValue(func() *Clock {
	c := &Clock{started: time.Now(), nsPerTick: 1}
	if !counterIsInvariant() || kernelDistrustsCounter() {
		return c
	}
	firstTicks, firstNS := c.readBoth()
	time.Sleep(calibration)
	if ticks, ns := c.readBoth(); ticks > firstTicks {
		c.useCounter, c.origin, c.nsPerTick = true, firstTicks, float64(ns-firstNS)/float64(ticks-firstTicks)
	}
	return c
})

// Ticks counts from when the clock was made.
func (c *Clock) Ticks() int64 {
	if c.useCounter {
		return counter() - c.origin
	}
	return int64(time.Since(c.started))
}

// ToNS converts ticks to nanoseconds.
func (c *Clock) ToNS(ticks int64) int64 { return int64(float64(ticks) * c.nsPerTick) }

// NS is the time now.
func (c *Clock) NS() int64 { return c.ToNS(c.Ticks()) }

// readBoth reads the counter just as Go's clock moves on. Of several tries, the quickest was not interrupted.
func (c *Clock) readBoth() (ticks, ns int64) {
	quickest := int64(math.MaxInt64)
	for range 5 {
		before := counter()
		last := time.Since(c.started)
		next, now := counter(), time.Since(c.started)
		for now == last {
			before, next, now = next, counter(), time.Since(c.started)
		}
		if took := counter() - before; took < quickest {
			quickest, ticks, ns = took, before+took/2, int64(now)
		}
	}
	return ticks, ns
}

// Linux stops offering a counter that it has caught differing between cores.
func kernelDistrustsCounter() bool {
	sources, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/available_clocksource")
	return err == nil && !strings.Contains(string(sources), "tsc")
}

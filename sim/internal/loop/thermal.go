package loop

import (
	"math"

	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/sim/internal/meter"
)

// A handheld's chip. The figures are made up, to be about a Steam Deck's.
const (
	fullMHz, idleW, fullW = 1600, 3, 14
	roomC, startC, limitC = 30, 60, 95
	// The chip settles this far above the room for each watt, over about settleS.
	soundCPerW, blockedCPerW, settleS = 3, 12, 35
	// The firmware moves the clock by this share a second.
	clockStep = 0.12
	// The rest of the device draws restW from a battery of batteryWh.
	restW, batteryWh = 7, 40
)

// thermal is a chip that warms with its power, and lowers its GPU's clock at a limit.
type thermal struct {
	cPerW, celsius, speed float64
	sensors               map[string]*meter.Value
}

func newThermal(m *meter.Meter, blockedVent bool) *thermal {
	t := &thermal{cPerW: soundCPerW, celsius: startC, speed: 1, sensors: map[string]*meter.Value{}}
	if blockedVent {
		t.cPerW = blockedCPerW
	}
	for _, stat := range []string{hw.GPUClock, hw.GPUTemp, hw.Power, hw.HeatLimit, hw.BatteryDraw, hw.BatteryFull} {
		t.sensors[stat] = m.Value(stat)
	}
	return t
}

// step moves on by some seconds, reports the sensors, and returns the GPU's speed, of which 1 is full.
func (t *thermal) step(dt float64) float64 {
	// At the limit, the clock heads for the one whose heat the vent can carry away.
	sustained := 1.0
	if t.celsius >= limitC {
		sustained = math.Sqrt(((limitC-roomC)/t.cPerW - idleW) / (fullW - idleW))
	}
	t.speed = max(min(sustained, t.speed+clockStep*dt), t.speed-clockStep*dt)
	watts := idleW + (fullW-idleW)*t.speed*t.speed
	t.celsius += (roomC + watts*t.cPerW - t.celsius) * min(dt/settleS, 1)

	t.sensors[hw.GPUClock].Set(math.Round(fullMHz * t.speed))
	t.sensors[hw.GPUTemp].Set(t.celsius)
	t.sensors[hw.Power].Set(watts)
	t.sensors[hw.HeatLimit].Set(math.Ceil(1 - t.speed))
	t.sensors[hw.BatteryDraw].Set(watts + restW)
	t.sensors[hw.BatteryFull].Set(batteryWh)
	return t.speed
}

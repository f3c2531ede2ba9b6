package sysfs

import (
	"math"

	"github.com/telemd/telemd/internal/lib/hw"
)

// readBatteries adds up a machine's batteries. Each gives either energy and power, or charge and current.
func readBatteries(v values, batteries []string) {
	either := func(first, second float64) float64 {
		if math.IsNaN(first) {
			return second
		}
		return first
	}
	var drawW, fullWh, percent float64
	for _, b := range batteries {
		volts := number(b, "voltage_now") / 1e6
		if text(b, "status") == "Discharging" {
			// Some drivers give a discharge a minus sign.
			drawW += math.Abs(either(number(b, "power_now"), number(b, "current_now")*volts)) / 1e6
		}
		fullWh += either(number(b, "energy_full"), number(b, "charge_full")*either(number(b, "voltage_min_design")/1e6, volts)) / 1e6
		percent += number(b, "capacity")
	}
	v.offer(hw.BatteryDraw, drawW, leastW, mostW)
	v.offer(hw.BatteryFull, fullWh, 1, 1000)
	v.offer(hw.Battery, percent/float64(len(batteries)), 0, 100)
}

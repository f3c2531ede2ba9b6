package sysfs

import (
	"encoding/binary"
	"math"

	"github.com/telemd/telemd/internal/lib/hw"
)

// Where amdgpu's gpu_metrics table keeps things, in its versions 2.2 to 2.4, which are those of APUs such as the Deck's.
const (
	formatAt, contentAt   = 2, 3
	gpuTempAt, coreTempAt = 4, 8
	socketPowerAt         = 40
	meanGPUClockAt        = 64
	gpuClockAt            = 76
	coreClockAt           = 88
	throttleAt, tableEnd  = 120, 128
	coreSlots             = 8

	// The limits on power and on current, and those on the heat of the GPU, the cores and the SoC.
	powerBits = 0xf<<4 | 1<<16 | 1<<17 | 1<<19 | 1<<20
	heatBits  = 1<<32 | 1<<33 | 1<<37
)

// readAPUMetrics passes over any other version of the table, whose fields lie elsewhere.
func readAPUMetrics(v values, card string) {
	table := content(card, "gpu_metrics")
	if len(table) < tableEnd || table[formatAt] != 2 || table[contentAt] < 2 || table[contentAt] > 4 {
		return
	}
	// The driver fills what it does not know with ones.
	highest := func(at, slots int) (value float64) {
		for slot := range slots {
			if field := binary.LittleEndian.Uint16(table[at+2*slot:]); field != math.MaxUint16 {
				value = max(value, float64(field))
			}
		}
		return value
	}
	v.offer(hw.GPUTemp, highest(gpuTempAt, 1)/100, leastC, mostC)
	v.offer(hw.CPUTemp, highest(coreTempAt, coreSlots)/100, leastC, mostC)
	// Some APUs give whole watts here, which would read as under half a watt.
	v.offer(hw.Power, highest(socketPowerAt, 1)/1e3, 0.5, mostW)
	v.offer(hw.GPUClock, highest(gpuClockAt, 1), leastMHz, mostMHz)
	// A Deck's first firmware gives only this one.
	v.offer(hw.GPUClock, highest(meanGPUClockAt, 1), leastMHz, mostMHz)
	v.offer(hw.CPUClock, highest(coreClockAt, coreSlots), leastMHz, mostMHz)
	if bits := binary.LittleEndian.Uint64(table[throttleAt:]); bits != math.MaxUint64 {
		v[hw.HeatLimit], v[hw.PowerLimit] = float64(min(bits&heatBits, 1)), float64(min(bits&powerBits, 1))
	}
}

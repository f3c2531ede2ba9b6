// Package hw names the stats that a machine's sensors give.
package hw

import "strings"

// Prefix starts the name of every stat that describes the hardware.
const Prefix = "hw/"

// The stats. docs/sensors.md says where each comes from.
const (
	// Power is the chip's draw: the whole APU's, or else the graphics card's.
	Power           = Prefix + "power_w"
	PowerCap        = Prefix + "power_cap_w"
	PowerCapDefault = Prefix + "power_cap_default_w"
	GPUTemp         = Prefix + "gpu_temp_c"
	CPUTemp         = Prefix + "cpu_temp_c"
	GPUClock        = Prefix + "gpu_clock_mhz"
	// CPUClock is the fastest core's.
	CPUClock = Prefix + "cpu_clock_mhz"
	GPULoad  = Prefix + "gpu_load_pct"
	Fan      = Prefix + "fan_rpm"
	// HeatLimit and PowerLimit are the share of the time, from 0 to 1, in which the firmware said that it was throttling.
	HeatLimit  = Prefix + "throttle_heat"
	PowerLimit = Prefix + "throttle_power"
	Battery    = Prefix + "battery_pct"
	// BatteryDraw is the whole device's, and is absent unless the battery is discharging.
	BatteryDraw = Prefix + "battery_w"
	BatteryFull = Prefix + "battery_full_wh"
	CPUPressure = Prefix + "cpu_pressure_pct"
)

// Is reports whether a stat, in any letter case, describes the hardware.
func Is(name string) bool {
	return len(name) > len(Prefix) && strings.EqualFold(name[:len(Prefix)], Prefix)
}

// Spellings lists, in lower case, a stat's own name and then those under which capture tools log it.
func Spellings(stat string) []string {
	switch stat {
	case GPUTemp:
		return []string{stat, "gpu_temp", "gpu0temp(c)", "gputemperature", "gpu temperature", "sensor/gpu core/temperature"}
	case CPUTemp:
		return []string{stat, "cpu_temp", "cpu package temp(c)", "cputemperature", "cpu temperature", "sensor/cpu package/temperature"}
	case GPUClock:
		return []string{stat, "gpu_core_clock", "gpu0clk(mhz)", "gpufrequency", "core clock", "sensor/gpu core/clock"}
	case CPUClock:
		return []string{stat, "cpu_mhz", "cpuclk(mhz)", "cpufrequency", "cpu clock", "sensor/cpu max clock/clock"}
	case GPULoad:
		return []string{stat, "gpu_load", "gpu0util(%)", "gpuutilization", "gpu usage", "sensor/gpu core/load"}
	}
	return []string{stat}
}

// Hot is the temperature, in °C, from which a chip that gives no throttle flag may be holding its clock down.
func Hot(temperatureStat string) float64 {
	if temperatureStat == CPUTemp {
		return 95
	}
	return 85
}

// Lowered reports whether a power cap is well under the usual one.
func Lowered(capW, usualW float64) bool { return capW > 0 && capW < 0.9*usualW }

// DeckCapW is a Steam Deck's power cap as sold.
const DeckCapW = 15

// Warm is the temperature, in °C, under which a heat flag is not believed. Some firmware sets it on a cool chip.
const Warm = 70

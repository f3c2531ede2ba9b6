// Package sysfs reads a Linux machine's sensors from /sys and /proc, which takes no privileges.
package sysfs

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/hw"
)

// Machine knows where one machine keeps its sensors. It is not safe for concurrent use.
type Machine struct {
	root string
	// These are folders, or empty where the machine has none.
	card, gpu, cpu, fan string
	cores, batteries    []string
	isDeck              bool

	pressure, heatEvents counter
}

// Open looks for sensors under a root, which is / for this machine.
func Open(root string) *Machine {
	m := &Machine{root: root}
	m.isDeck = text(root, "sys/class/dmi/id/sys_vendor") == "Valve" &&
		slices.Contains([]string{"Jupiter", "Galileo"}, text(root, "sys/class/dmi/id/product_name"))
	cards := list(root, "sys/class/drm", `^card\d+$`)
	m.card = gamingCard(cards)
	monitors := list(root, "sys/class/hwmon", `^hwmon`)
	m.gpu = named(append(list(m.card, "hwmon", `^hwmon`), monitors...), "amdgpu")
	// Beside another maker's card, an APU's own GPU is idle, and would pass for the game's.
	if isAPU(m.gpu) && slices.ContainsFunc(cards, isNVIDIAOrIntel) {
		m.card, m.gpu = "", ""
	}
	m.cpu, m.fan = named(monitors, "k10temp", "zenpower", "coretemp"), named(monitors, "steamdeck_hwmon")
	m.cores = list(root, "sys/devices/system/cpu", `^cpu\d+$`)
	// Controllers and mice have batteries too, under other names.
	m.batteries = list(root, "sys/class/power_supply", `^BAT`)
	return m
}

// gamingCard returns the device folder of the card with the most memory.
func gamingCard(cards []string) (device string) {
	most := -1.0
	for _, card := range cards {
		folder := filepath.Join(card, "device")
		size := number(folder, "mem_info_vram_total")
		if math.IsNaN(size) {
			size = 0
		}
		if size > most {
			device, most = folder, size
		}
	}
	return device
}

// isAPU goes by the northbridge's voltage, which amdgpu gives for APUs alone.
func isAPU(monitor string) bool { return text(monitor, "in1_label") == "vddnb" }

func isNVIDIAOrIntel(card string) bool {
	vendor := text(card, "device/vendor")
	return vendor == "0x10de" || vendor == "0x8086"
}

// values holds what could be read, by stat.
type values map[string]float64

// offer sets a stat unless it has a value already, or this one is absent or out of range.
func (v values) offer(stat string, value, least, most float64) {
	if _, has := v[stat]; !has && value >= least && value <= most {
		v[stat] = value
	}
}

// What lies outside these is a sensor that is off or broken.
const (
	leastC, mostC     = 1, 150
	leastMHz, mostMHz = 1, 10_000
	leastW, mostW     = 0.01, 2000
)

// Read returns each stat of package hw that can be read now. Those that are rates need an earlier call.
func (m *Machine) Read(now time.Time) map[string]float64 {
	v := values{}
	readAPUMetrics(v, m.card)
	v.offer(hw.GPULoad, number(m.card, "gpu_busy_percent"), 0, 100)
	v.offer(hw.GPUTemp, number(m.gpu, "temp1_input")/1e3, leastC, mostC)
	v.offer(hw.Power, number(m.gpu, "power1_average")/1e6, leastW, mostW)
	v.offer(hw.Power, number(m.gpu, "power1_input")/1e6, leastW, mostW)
	v.offer(hw.PowerCap, number(m.gpu, "power1_cap")/1e6, leastW, mostW)
	v.offer(hw.PowerCapDefault, number(m.gpu, "power1_cap_default")/1e6, leastW, mostW)
	// On a Deck this reads only 200 or 1040 MHz.
	if !m.isDeck {
		v.offer(hw.GPUClock, number(m.gpu, "freq1_input")/1e6, leastMHz, mostMHz)
	}
	v.offer(hw.CPUTemp, number(m.cpu, "temp1_input")/1e3, leastC, mostC)
	v.offer(hw.Fan, number(m.fan, "fan1_input"), 0, 20_000)
	v.offer(hw.Fan, number(m.gpu, "fan1_input"), 0, 20_000)
	m.readCPU(v, now)
	readBatteries(v, m.batteries)
	return v
}

var stalledTotal = regexp.MustCompile(`(?m)^some .*total=(\d+)`)

func (m *Machine) readCPU(v values, now time.Time) {
	if _, has := v[hw.CPUClock]; !has {
		fastest := 0.0
		for _, core := range m.cores {
			if kHz := number(core, "cpufreq/scaling_cur_freq"); kHz > fastest {
				fastest = kHz
			}
		}
		v.offer(hw.CPUClock, fastest/1e3, leastMHz, mostMHz)
	}
	// Intel counts the times that the package began to throttle.
	events := m.heatEvents.rate(number(m.root, "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count"), now)
	v.offer(hw.HeatLimit, min(math.Ceil(events), 1), 0, 1)
	if found := stalledTotal.FindStringSubmatch(text(m.root, "proc/pressure/cpu")); found != nil {
		microseconds, _ := strconv.ParseFloat(found[1], 64)
		v.offer(hw.CPUPressure, min(m.pressure.rate(microseconds, now)/1e4, 100), 0, 100)
	}
}

// counter turns a running total into a rate.
type counter struct {
	total float64
	at    time.Time
}

// rate returns the rise a second since the last call, or NaN.
func (c *counter) rate(total float64, now time.Time) float64 {
	last := *c
	*c = counter{total, now}
	if last.at.IsZero() || !now.After(last.at) {
		return math.NaN()
	}
	return (total - last.total) / now.Sub(last.at).Seconds()
}

// list returns the paths of a folder's entries whose names match.
func list(root, folder, pattern string) (paths []string) {
	if root == "" {
		return nil
	}
	matches := regexp.MustCompile(pattern).MatchString
	entries, _ := os.ReadDir(filepath.Join(root, folder))
	for _, entry := range entries {
		if matches(entry.Name()) {
			paths = append(paths, filepath.Join(root, folder, entry.Name()))
		}
	}
	return paths
}

// named picks a monitor by its driver, since their numbers change from boot to boot.
func named(monitors []string, drivers ...string) string {
	for _, monitor := range monitors {
		if slices.Contains(drivers, text(monitor, "name")) {
			return monitor
		}
	}
	return ""
}

// content is empty for a file that is missing, or whose device is asleep.
func content(folder, name string) []byte {
	if folder == "" {
		return nil
	}
	data, _ := os.ReadFile(filepath.Join(folder, name))
	return data
}

func text(folder, name string) string { return strings.TrimSpace(string(content(folder, name))) }

// number is NaN unless the file holds one.
func number(folder, name string) float64 {
	value, err := strconv.ParseInt(text(folder, name), 10, 64)
	if err != nil {
		return math.NaN()
	}
	return float64(value)
}

package sysfs_test

import (
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/internal/lib/sysfs"
	"github.com/telemd/telemd/internal/lib/sysfs/sysfstest"
)

type (
	files  = map[string]string
	values = map[string]float64
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func want(t *testing.T, name string, got, wanted values) {
	t.Helper()
	if diff := cmp.Diff(wanted, got, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
		t.Errorf("%s: %s", name, diff)
	}
}

func TestADeck(t *testing.T) {
	f := func(name string, changed files, differs values, absent ...string) {
		t.Helper()
		root := sysfstest.Deck(t)
		sysfstest.Write(t, root, changed)
		wanted := values{
			hw.Power: 12.5, hw.PowerCap: 15, hw.GPUTemp: 71.5, hw.CPUTemp: 74.25, hw.GPUClock: 1600, hw.CPUClock: 3500, hw.GPULoad: 97,
			hw.Fan: 4200, hw.HeatLimit: 0, hw.PowerLimit: 0, hw.Battery: 81, hw.BatteryDraw: 20, hw.BatteryFull: 40.04,
		}
		maps.Copy(wanted, differs)
		for _, stat := range absent {
			delete(wanted, stat)
		}
		want(t, name, sysfs.Open(root).Read(noon), wanted)
	}
	const table, battery = sysfstest.MetricsFile, "sys/class/power_supply/BAT1/"
	f("cool", nil, nil)
	f("hot", files{table: sysfstest.Metrics(900, 1<<32)}, values{hw.GPUClock: 900, hw.HeatLimit: 1})
	f("at its cap", files{table: sysfstest.Metrics(1300, 1<<6)}, values{hw.GPUClock: 1300, hw.PowerLimit: 1})
	f("fields that the firmware lacks", files{table: sysfstest.Metrics(0xffff, 1<<64-1)}, nil, hw.GPUClock, hw.HeatLimit, hw.PowerLimit)
	old := sysfstest.Metrics(0xffff, 0)
	f("firmware with only a mean clock", files{table: old[:64] + "\x00\x04" + old[66:]}, values{hw.GPUClock: 1024})
	f("an APU beside an NVIDIA card", files{"sys/class/hwmon/hwmon5/in1_label": "vddnb\n", "sys/class/drm/card1/device/vendor": "0x10de\n"}, nil,
		hw.Power, hw.PowerCap, hw.GPUTemp, hw.CPUTemp, hw.GPUClock, hw.CPUClock, hw.GPULoad, hw.HeatLimit, hw.PowerLimit)
	f("plugged in", files{battery + "status": "Charging\n"}, nil, hw.BatteryDraw)
	f("a battery that gives watts", files{battery + "power_now": "-18000000\n", battery + "energy_full": "50000000\n"}, values{hw.BatteryDraw: 18, hw.BatteryFull: 50})
	f("unreadable numbers", files{battery + "capacity": "", "sys/class/hwmon/hwmon3/fan1_input": "N/A"}, nil, hw.Battery, hw.Fan)
	whole := sysfstest.Metrics(1600, 0)
	for name, broken := range (files{"an empty table": "", "a cut table": whole[:127], "a later table": whole[:2] + "\x03\x00" + whole[4:]}) {
		f(name, files{table: broken}, values{hw.Power: 12, hw.GPUTemp: 70}, hw.GPUClock, hw.CPUClock, hw.CPUTemp, hw.HeatLimit, hw.PowerLimit)
	}
}

func TestADesktopWithTwoGPUsAndRates(t *testing.T) {
	root := t.TempDir()
	const small, large, cpu = "sys/class/drm/card0/device/", "sys/class/drm/card1/device/", "sys/devices/system/cpu/"
	const events = cpu + "cpu0/thermal_throttle/package_throttle_count"
	sysfstest.Write(t, root, files{
		small + "mem_info_vram_total": "512", "sys/class/hwmon/hwmon1/name": "amdgpu", "sys/class/hwmon/hwmon1/temp1_input": "40000",
		"sys/class/drm/card2/device/vendor": "0x8086",
		large + "mem_info_vram_total":       "16000", large + "hwmon/hwmon2/name": "amdgpu", large + "hwmon/hwmon2/temp1_input": "61000",
		large + "hwmon/hwmon2/freq1_input": "2500000000", large + "hwmon/hwmon2/power1_input": "220000000",
		"sys/class/hwmon/hwmon4/name": "coretemp", "sys/class/hwmon/hwmon4/temp1_input": "99000",
		cpu + "cpu0/cpufreq/scaling_cur_freq": "800000", cpu + "cpu1/cpufreq/scaling_cur_freq": "4200000", events: "7",
		"sys/class/power_supply/hidpp_battery_0/capacity": "5", "proc/pressure/cpu": "some avg10=0.00 total=1000000\n",
	})
	m := sysfs.Open(root)
	wanted := values{hw.GPUTemp: 61, hw.GPUClock: 2500, hw.Power: 220, hw.CPUTemp: 99, hw.CPUClock: 4200}
	want(t, "at first", m.Read(noon), wanted)
	sysfstest.Write(t, root, files{events: "9", "proc/pressure/cpu": "some avg10=0.00 total=1500000\n"})
	wanted[hw.HeatLimit], wanted[hw.CPUPressure] = 1, 25
	want(t, "two seconds on", m.Read(noon.Add(2*time.Second)), wanted)
	want(t, "no sensors", sysfs.Open(t.TempDir()).Read(noon), values{})
}

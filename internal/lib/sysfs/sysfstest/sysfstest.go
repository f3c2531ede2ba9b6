// Package sysfstest lays out a Steam Deck's sensors as files. The layout follows the
// kernel's drivers, and the values are made up: it is no dump of a real Deck.
package sysfstest

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

// MetricsFile is where Metrics belongs.
const MetricsFile = "sys/class/drm/card0/device/gpu_metrics"

// Deck returns the root of a Deck that is playing on its battery.
func Deck(t testing.TB) string {
	t.Helper()
	root := t.TempDir()
	Write(t, root, map[string]string{
		"sys/class/dmi/id/sys_vendor":   "Valve\n",
		"sys/class/dmi/id/product_name": "Jupiter\n",

		"sys/class/hwmon/hwmon0/name":           "nvme\n",
		"sys/class/hwmon/hwmon0/temp1_input":    "41850\n",
		"sys/class/hwmon/hwmon3/name":           "steamdeck_hwmon\n",
		"sys/class/hwmon/hwmon3/fan1_input":     "4200\n",
		"sys/class/hwmon/hwmon5/name":           "amdgpu\n",
		"sys/class/hwmon/hwmon5/temp1_input":    "70000\n",
		"sys/class/hwmon/hwmon5/power1_average": "12000000\n",
		"sys/class/hwmon/hwmon5/power1_cap":     "15000000\n",
		"sys/class/hwmon/hwmon5/freq1_input":    "1040000000\n",

		"sys/class/drm/card0-eDP-1/status":            "connected\n",
		"sys/class/drm/card0/device/gpu_busy_percent": "97\n",
		MetricsFile: Metrics(1600, 0),

		"sys/class/power_supply/ACAD/online":             "0\n",
		"sys/class/power_supply/BAT1/status":             "Discharging\n",
		"sys/class/power_supply/BAT1/capacity":           "81\n",
		"sys/class/power_supply/BAT1/current_now":        "2500000\n",
		"sys/class/power_supply/BAT1/voltage_now":        "8000000\n",
		"sys/class/power_supply/BAT1/voltage_min_design": "7700000\n",
		"sys/class/power_supply/BAT1/charge_full":        "5200000\n",

		"proc/pressure/cpu": "some avg10=0.00 avg60=0.00 avg300=0.00 total=1000000\nfull avg10=0.00 avg60=0.00 avg300=0.00 total=0\n",
	})
	return root
}

// Metrics is a gpu_metrics table of version 2.4.
func Metrics(gpuMHz uint16, throttleBits uint64) string {
	const size = 168
	table := bytes.Repeat([]byte{0xff}, size)
	for at, value := range map[int]uint16{
		0: size, 2: 4<<8 | 2, 4: 7150, 6: 6900, 8: 7000, 10: 7425, 12: 7100, 14: 7000,
		40: 12_500, 76: gpuMHz, 80: 800, 88: 1400, 90: 3500, 92: 2800, 94: 1400,
	} {
		binary.LittleEndian.PutUint16(table[at:], value)
	}
	binary.LittleEndian.PutUint64(table[120:], throttleBits)
	return string(table)
}

// Write adds or replaces files under a root.
func Write(t testing.TB, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

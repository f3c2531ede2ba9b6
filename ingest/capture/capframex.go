package capture

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// capFrameX is CapFrameX's JSON. Its arrays are parallel, so it is read whole.
type capFrameX struct {
	Info map[string]any
	Runs []struct {
		CaptureData map[string]capFrameXArray
		SensorData2 map[string]capFrameXSensor
	}
}

// capFrameXSensor is sampled on the clock of the sensor named MeasureTime.
type capFrameXSensor struct {
	Name, Type string
	Values     capFrameXArray
}

// capFrameXArray reads numbers, booleans and quoted numbers. Anything else is NaN.
type capFrameXArray []float64

func (a *capFrameXArray) UnmarshalJSON(array []byte) error {
	items, isArray := bytes.CutPrefix(array, []byte("["))
	items = bytes.TrimSpace(bytes.TrimSuffix(items, []byte("]")))
	if !isArray || len(items) == 0 {
		return nil
	}
	for item := range bytes.SplitSeq(items, []byte(",")) {
		item = bytes.Trim(item, " \t\r\n\"")
		v, err := strconv.ParseFloat(string(item), 64)
		switch {
		case string(item) == "true":
			v = 1
		case string(item) == "false":
			v = 0
		case err != nil:
			v = math.NaN()
		}
		*a = append(*a, v)
	}
	return nil
}

func (a capFrameXArray) at(i int) float64 {
	if i < 0 || i >= len(a) {
		return math.NaN()
	}
	return a[i]
}

func arrayNamed(arrays map[string]capFrameXArray, name string) capFrameXArray {
	for _, key := range slices.Sorted(maps.Keys(arrays)) {
		if strings.EqualFold(key, name) {
			return arrays[key]
		}
	}
	return nil
}

func openCapFrameXJSON(ctx context.Context, p *probe) (*layout, error) {
	file := new(capFrameX)
	decoder := json.NewDecoder(p.in.decode(p.in.raw(ctx, 0)))
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch err := decoder.Decode(file); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("its JSON stops in the middle; copy the file again, or export it again from CapFrameX")
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("bad JSON at byte %d: %w", syntax.Offset, err)
	case errors.As(err, &mismatch):
		return nil, fmt.Errorf("%s is a JSON %s, which CapFrameX does not write there", mismatch.Field, mismatch.Value)
	case err != nil:
		return nil, err
	case decoder.More():
		return nil, errors.New("more follows the capture's JSON; save each capture in its own file")
	}
	info := map[string]string{}
	for key, value := range file.Info {
		if s, ok := value.(string); ok {
			info[fold(key)] = strings.TrimSpace(s)
		}
	}
	l := &layout{format: formatCapFrameX, column: "MsBetweenPresents", run: capFrameXRun(info), read: file.read}
	if len(file.Runs) > 1 {
		l.warnings = append(l.warnings, fmt.Sprintf("an aggregate of %d recordings, joined end to end with a marker at each", len(file.Runs)))
	}
	return l, nil
}

func (c *capFrameX) read(_ io.Reader, out *rows) error {
	type series struct {
		column
		values capFrameXArray
	}
	for n, run := range c.Runs {
		var arrays, sensors []series
		for _, name := range slices.Sorted(maps.Keys(run.CaptureData)) {
			// An array of zeros is one that this version did not measure.
			values := run.CaptureData[name]
			if name != "" && !strings.EqualFold(name, "MsBetweenPresents") && slices.ContainsFunc(values, func(v float64) bool { return v != 0 }) {
				if c := presentColumn(name, out); !c.ignored {
					arrays = append(arrays, series{c, values})
				}
			}
		}
		for _, id := range slices.Sorted(maps.Keys(run.SensorData2)) {
			if sensor := run.SensorData2[id]; sensor.Type != "Time" {
				sensors = append(sensors, series{sensor.column(out), sensor.Values})
			}
		}
		if len(c.Runs) > 1 {
			out.event(0, telemetry.EventMarker, fmt.Sprintf("recording %d", n+1), nil)
		}
		frameClock, sensorClock, reading := arrayNamed(run.CaptureData, "TimeInSeconds"), run.SensorData2["MeasureTime"].Values, -1
		wait, modes := newPresentWait(out, true), arrayNamed(run.CaptureData, "PresentMode")
		for i, ms := range arrayNamed(run.CaptureData, "MsBetweenPresents") {
			if math.Abs(modes.at(i)-modes.at(i-1)) > 0 {
				out.event(0, telemetry.EventSetting, presentSettings["presentmode"], map[string]string{"value": fmt.Sprint(modes[i])})
			}
			if !out.usable(0, ms, nil) {
				continue
			}
			for _, s := range arrays {
				if v := s.values.at(i); v != s.sentinel {
					out.mix(v)
					out.add(s.slot, v)
				}
			}
			for sensorClock.at(reading+1) <= frameClock.at(i) {
				reading++
			}
			for _, s := range sensors {
				out.add(s.slot, s.values.at(reading)*s.scale)
			}
			wait.derive(out)
			if err := out.emit(ms, len(out.stats)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s capFrameXSensor) column(out *rows) column {
	units := map[string]string{"Power": "W", "Temperature": "°C", "Load": "%", "Clock": "MHz", "Data": "GB", "Voltage": "V"}
	memory := map[string]string{"GPU Memory Dedicated": "mem/vram", "Used Memory Game": "mem/process"}
	if name, ok := memory[s.Name]; ok && s.Type == "Data" {
		c := newColumn(s.Name, out.slot(named(name)))
		c.scale = 1024
		return c
	}
	return newColumn(s.Name, out.slot(telemetry.StatInfo{Name: "sensor/" + s.Name + "/" + s.Type, Unit: units[s.Type]}))
}

// capFrameXInfo reads the //Key=Value lines above the header of the old CSV.
func capFrameXInfo(preamble [][]byte) map[string]string {
	info := map[string]string{}
	for _, line := range preamble {
		entry, isComment := strings.CutPrefix(strings.Trim(text.String(line), "\",;\t"), "//")
		if key, value, found := strings.Cut(entry, "="); isComment && found {
			info[fold(key)] = strings.TrimSpace(value)
		}
	}
	return info
}

func capFrameXRun(info map[string]string) telemetry.Run {
	started, _ := time.Parse(time.RFC3339, info["creationdate"])
	return telemetry.Run{
		Game:    cmp.Or(info["processname"], info["gamename"]),
		Started: started.UTC(),
		Hardware: telemetry.Hardware{
			CPU: info["processor"], GPU: info["gpu"], Driver: cmp.Or(info["gpudriverversion"], info["driverpackage"]), OS: info["os"],
		},
		Labels: map[string]string{labelProcess: info["processname"], "comment": info["comment"]},
		Settings: map[string]string{
			"runtime": info["apiinfo"], "resolution": info["resolutioninfo"], "presentation_mode": info["presentationmode"],
			"resizable_bar": info["resizablebar"], "game_mode": info["wingamemode"], "hags": info["hags"],
		},
	}
}

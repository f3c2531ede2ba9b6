package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/dev/benchrig"
	"github.com/telemd/telemd/telemetry"
)

// importer is one of VictoriaMetrics' ways in that take a series' values as an array.
type importer struct {
	name, path string
	start      []byte
	add        func(body []byte, name, run string, times []int64, values []float32) []byte
}

// victoriaMetrics tries each import briefly, and measures the faster.
func (b bench) victoriaMetrics(ctx context.Context) (cost, error) {
	allTime := binary.BigEndian.AppendUint64(make([]byte, 8), math.MaxInt64-1)
	var best importer
	var bestRate float64
	for _, way := range []importer{{"json", "/api/v1/import", nil, addJSON}, {"native", "/api/v1/import/native", allTime, addNative}} {
		trial := b
		trial.length, trial.dir = min(b.length, 15*time.Second), filepath.Join(b.dir, "trial-"+way.name)
		spent, err := trial.importAll(ctx, way)
		if err != nil {
			return cost{}, err
		}
		log.Printf("victoriametrics: a trial of the %s import took %.0f frames a CPU second", way.name, spent.perCPUSecond())
		if spent.perCPUSecond() > bestRate {
			best, bestRate = way, spent.perCPUSecond()
		}
	}
	b.dir = filepath.Join(b.dir, "data")
	return b.importAll(ctx, best)
}

// importAll sends every game's batch in one request each second.
func (b bench) importAll(ctx context.Context, way importer) (spent cost, err error) {
	addr, err := benchrig.FreeAddr(ctx)
	if err != nil {
		return spent, err
	}
	url := "http://" + addr
	pid, stop, err := benchrig.StartServer(ctx, url+"/health", "victoria-metrics", "-storageDataPath", b.dir, "-httpListenAddr", addr, "-loggerLevel", "ERROR")
	if err != nil {
		return spent, fmt.Errorf("%w; Debian's package is victoria-metrics", err)
	}
	defer stop()

	start, before := time.Now(), benchrig.CPUSeconds(pid)
	games, times := b.newGames(start), make([]int64, fps)
	var body []byte
	seconds, err := b.everySecond(ctx, start, func(second int) error {
		for frame := range times {
			times[frame] = start.UnixMilli() + int64(1000*second+1000*frame/fps)
		}
		body = append(body[:0], way.start...)
		for _, g := range games {
			batch := g.next(second)
			body = way.add(body, telemetry.FrameStat, batch.Run.ID, times, batch.FrameMS)
			for _, stat := range batch.Stats {
				body = way.add(body, stat.Name, batch.Run.ID, times, stat.Values)
			}
		}
		_, err := benchrig.Call(ctx, http.MethodPost, url+way.path, body)
		return err
	})
	if err != nil {
		return spent, err
	}
	spent.frames = seconds * b.games * fps
	err = benchrig.WaitFor(ctx, func() (bool, error) {
		metrics, err := benchrig.Call(ctx, http.MethodGet, url+"/metrics", nil)
		return sum(metrics, `vm_rows{type="storage/`) >= spent.frames*(b.stats+1) && sum(metrics, "vm_active_merges{") == 0, err
	})
	spent.cpuSeconds = benchrig.CPUSeconds(pid) - before
	return spent, err
}

// sum adds up the metrics whose lines start with prefix.
func sum(metrics, prefix string) (total int) {
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			total += int(value)
		}
	}
	return total
}

func addJSON(body []byte, name, run string, times []int64, values []float32) []byte {
	body = fmt.Appendf(body, `{"metric":{"__name__":%q,"run":%q},"values":[`, name, run)
	for _, v := range values {
		body = append(strconv.AppendFloat(body, float64(v), 'f', -1, 32), ',')
	}
	body = append(body[:len(body)-1], `],"timestamps":[`...)
	for _, t := range times {
		body = append(strconv.AppendInt(body, t, 10), ',')
	}
	return append(body[:len(body)-1], "]}\n"...)
}

// addNative writes a block as version 1.79 exports it, with values in thousandths.
func addNative(body []byte, name, run string, times []int64, values []float32) []byte {
	const scale, constant, deltaOfDeltas, deltas = -3, 3, 5, 6
	thousandths := func(v float32) int64 { return int64(math.Round(1000 * float64(v))) }
	var timeBuffer, valueBuffer, blockBuffer [1024]byte
	timeData, valueData, valueType := timeBuffer[:0], valueBuffer[:0], byte(constant)
	for i, step := 1, int64(0); i < len(times); i++ {
		timeData, step = binary.AppendVarint(timeData, times[i]-times[i-1]-step), times[i]-times[i-1]
	}
	if slices.Min(values) != slices.Max(values) {
		valueType = deltas
		for i := 1; i < len(values); i++ {
			valueData = binary.AppendVarint(valueData, thousandths(values[i])-thousandths(values[i-1]))
		}
	}
	block := binary.AppendVarint(binary.AppendVarint(blockBuffer[:0], times[0]), thousandths(values[0]))
	block = append(binary.AppendVarint(binary.AppendUvarint(block, uint64(len(values))), scale), deltaOfDeltas, valueType)
	for _, data := range [][]byte{timeData, valueData} {
		block = append(binary.AppendUvarint(block, uint64(len(data))), data...)
	}
	for _, part := range [][]byte{[]byte(name + "\x01run\x01" + run + "\x01"), block} {
		body = append(binary.BigEndian.AppendUint32(body, uint32(len(part))), part...)
	}
	return body
}

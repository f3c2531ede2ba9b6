package runs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// A sampler's readings share a run's queue and owner, and nothing else of its batches. They have no place in its
// coverage, say nothing of its fields, and do not break its silence, so they cannot begin a run or keep one alive.

const (
	// A sampler's last readings come after the game's last batch. These few seconds do not reopen a final run.
	sensedTailMS = 5000
	// The live rules take the newest readings to hold for this long.
	sensedHoldMS = 10_000
)

// sensing is what a run's owner remembers of its readings.
type sensing struct {
	// Stats are those that a sampler gave, in lower case.
	Stats []string `json:"stats"`
	// FromMS and ToMS bound those that are stored.
	FromMS float64 `json:"from_ms"`
	ToMS   float64 `json:"to_ms"`
	// newest are the values that end at ToMS.
	newest map[string]float32
}

// splitReadings sets the deliveries that hold readings apart from those that hold frames.
func splitReadings(deliveries []Delivery) (frames, readings []Delivery) {
	isReadings := func(d Delivery) bool { return d.Batch.Run.Source == model.SourceReadings }
	if !slices.ContainsFunc(deliveries, isReadings) {
		return deliveries, nil
	}
	return slices.DeleteFunc(slices.Clone(deliveries), isReadings), slices.DeleteFunc(slices.Clone(deliveries), func(d Delivery) bool { return !isReadings(d) })
}

// acceptReadings stores readings. As with frames, a run that they change is saved as live first, so a crash costs only a repeat.
func (m *Manager) acceptReadings(ctx context.Context, now time.Time, deliveries []Delivery, refuse func(*telemetry.Batch, error)) error {
	var taken []Delivery
	for _, d := range deliveries {
		if !m.holds(d.Partition) {
			continue
		}
		if adds, err := m.admitReadings(m.runs[d.Batch.Run.ID], d.Batch); err != nil {
			refuse(d.Batch, err)
		} else if adds {
			taken = append(taken, d)
		}
	}
	if len(taken) == 0 {
		return nil
	}
	if err := m.save(ctx, now, saveFirst); err != nil {
		return err
	}
	var rows []store.Reading
	for _, d := range taken {
		for _, stat := range d.Batch.Stats {
			for i, value := range stat.Values {
				if !telemetry.IsAbsent(value) {
					rows = append(rows, store.Reading{Run: d.Batch.Run.ID, Stat: stat.Name, Second: uint32(d.Batch.TimeMS[i] / 1000), Value: value})
				}
			}
		}
	}
	if err := m.retry(ctx, func(ctx context.Context) error { return m.opts.Store.PutReadings(ctx, rows) }); err != nil {
		return err
	}
	for _, d := range taken {
		m.runs[d.Batch.Run.ID].noteReadings(d.Batch)
	}
	return nil
}

// admitReadings reports whether a batch of readings is to be stored, and if so makes sure that the run is analysed with them.
func (m *Manager) admitReadings(r *run, b *telemetry.Batch) (adds bool, err error) {
	switch {
	case len(b.TimeMS) == 0 || slices.ContainsFunc(b.Stats, func(stat telemetry.Stat) bool { return !hw.Is(stat.Name) }):
		return false, errors.New("the source " + model.SourceReadings + " is telemd's own; choose another")
	case r == nil || r.deleting || r.coverage.frames == 0:
		return false, nil
	}
	if err := checkRun(r.record.Run, b.Run); err != nil {
		return false, err
	}
	// A sensor that the game reports itself is left to the game.
	b.Stats = slices.DeleteFunc(b.Stats, func(stat telemetry.Stat) bool {
		key := strings.ToLower(stat.Name)
		_, known := r.statIndex[key]
		return known && !slices.Contains(r.Sensing.Stats, key)
	})
	wasLive := r.live()
	addsSensor := slices.Min(b.TimeMS) < r.ToMS &&
		slices.ContainsFunc(b.Stats, func(stat telemetry.Stat) bool { return !slices.Contains(r.Sensing.Stats, strings.ToLower(stat.Name)) })
	if len(b.Stats) == 0 || !wasLive && !addsSensor && !slices.ContainsFunc(b.TimeMS, r.lacksReading) {
		return false, nil
	}
	if err := m.registerStats(r, b); err != nil {
		return false, err
	}
	for _, stat := range b.Stats {
		if key := strings.ToLower(stat.Name); !slices.Contains(r.Sensing.Stats, key) {
			r.Sensing.Stats = append(r.Sensing.Stats, key)
		}
	}
	// Readings that lie beyond the frames change nothing yet, and must not keep an analysis from finishing.
	if first := slices.Min(b.TimeMS); first < r.ToMS-sensedHoldMS || !wasLive {
		r.reopen()
		r.needReplay()
	} else if first < r.ToMS {
		r.reopen()
	}
	r.exact, r.Settled = false, r.Settled || !wasLive
	return true, nil
}

// lacksReading reports whether a reading would tell a final run something new.
func (r *run) lacksReading(ms float64) bool {
	if r.Sensing.ToMS == 0 {
		return ms < r.ToMS
	}
	return ms < r.Sensing.FromMS || ms >= r.Sensing.ToMS && ms < r.ToMS-sensedTailMS
}

func (r *run) noteReadings(b *telemetry.Batch) {
	s := &r.Sensing
	if first := slices.Min(b.TimeMS); s.ToMS == 0 || first < s.FromMS {
		s.FromMS = first
	}
	if last := slices.Index(b.TimeMS, slices.Max(b.TimeMS)); b.TimeMS[last] >= s.ToMS {
		s.ToMS, s.newest = b.TimeMS[last]+1000, map[string]float32{}
		for _, stat := range b.Stats {
			s.newest[stat.Name] = stat.Values[last]
		}
	}
	r.unsaved = max(r.unsaved, saveLater)
}

// guessReadings gives a stored batch the newest readings, as its own are yet to come. Only the live rules see
// this guess, and the final ones replay what is stored.
func (r *run) guessReadings(b *telemetry.Batch) {
	if r.Sensing.ToMS == 0 {
		return
	}
	r.exact = false
	if b.StartMS > r.Sensing.ToMS+sensedHoldMS {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.Sensing.newest)) {
		if !slices.ContainsFunc(b.Stats, func(stat telemetry.Stat) bool { return stat.Name == name }) {
			b.Stats = append(slices.Clip(b.Stats), telemetry.Stat{Name: name, Values: slices.Repeat([]float32{r.Sensing.newest[name]}, len(b.FrameMS))})
		}
	}
}

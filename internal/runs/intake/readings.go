package intake

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/hw"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const (
	// mostJoined bounds the runs of one machine that are looked at, newest first.
	mostJoined = 100
	// A game's first batch arrives about this long after its first frame.
	firstBatchLag = time.Second
	// A run whose frames are this far ahead of the clock is an import or a simulation.
	mostAhead = 10 * time.Second
	// One that is this far behind it, and still sending, started at another time than it says.
	mostBehind = 10 * time.Minute
	// A run that ended this long ago, by the daemon's clock, is closed to readings, and its id is not given out.
	mostLate = 2 * time.Hour
)

// Readings queues a machine's sensor readings for the runs that were playing on it.
func (in *Intake) Readings(ctx context.Context, request api.Readings, now time.Time) (api.ReadingsJoined, error) {
	answer := api.ReadingsJoined{Runs: []api.JoinedRun{}, Notes: []string{}}
	stats, err := checkReadings(request)
	if err != nil {
		return answer, err
	}
	// The two clocks need not agree. Whole seconds keep the network's delay from moving a reading about.
	ahead := request.Sent.Sub(now).Round(time.Second)
	since := cmp.Or(request.Since, request.Sent)
	for _, reading := range request.Readings {
		if reading.Time.Before(since) {
			since = reading.Time
		}
	}
	runs, err := in.runsOn(ctx, request.ReadingsTarget, since.Add(-max(ahead, 0)), &answer)
	if err != nil {
		return answer, err
	}
	for _, run := range runs {
		// A game says when it started by the clock that the sampler shares. If it did not say, the daemon's stands in.
		started, declared := run.Started, !run.Started.Equal(run.Arrived)
		if !declared {
			started = run.Arrived.Add(ahead - firstBatchLag)
		}
		ended, live := model.WallTime(started, 1000*run.DurationS), run.State == model.RunLive
		switch lag := request.Sent.Sub(ended); {
		case !live && (!declared || lag < -mostAhead || ended.Before(since)):
			continue
		case !live && now.Sub(model.WallTime(run.Arrived, 1000*run.DurationS)) > mostLate:
			continue
		case lag < -mostAhead, live && lag > mostBehind && run.SilentSince.IsZero() && started.Add(mostBehind).Before(run.Arrived.Add(ahead)):
			answer.Notes = append(answer.Notes, fmt.Sprintf(
				"run %s gets no sensor readings: by its start time and its frames, it is not playing now; check that it sends `started` by this machine's clock", run.ID))
			continue
		}
		answer.Runs = append(answer.Runs, api.JoinedRun{ID: run.ID, Game: run.Game, Started: started})
		if live {
			// Its frames may be on their way.
			ended = request.Sent
		}
		if b := readingsBatch(run.Run, stats, request.Readings, started, ended); len(b.FrameMS) > 0 {
			body, err := b.Marshal()
			if err != nil {
				return answer, model.Invalid("%v", err)
			}
			if err := in.publish(ctx, "", b, body); err != nil {
				return answer, err
			}
		}
	}
	return answer, nil
}

// checkReadings returns the names of their stats.
func checkReadings(request api.Readings) ([]string, error) {
	switch {
	case request.Run == "" && request.Machine == "":
		return nil, model.Invalid("say whose readings these are: give machine, or run")
	case request.Sent.IsZero():
		return nil, model.Invalid("sent is missing; give the time now, by the clock of the readings")
	case len(request.Readings) > api.MostReadings:
		return nil, model.Invalid("%d readings are over the limit of %d; send fewer at once", len(request.Readings), api.MostReadings)
	}
	names := map[string]bool{}
	for _, reading := range request.Readings {
		if reading.Time.IsZero() {
			return nil, model.Invalid("a reading has no time; give the start of its second")
		}
		for name, value := range reading.Values {
			if !hw.Is(name) || len(name) > telemetry.MaxNameBytes || math.Abs(value) > math.MaxFloat32 {
				return nil, model.Invalid("the reading %.80q is %g; a sensor is named %s<name>, and its value fits a float32", name, value, hw.Prefix)
			}
			names[name] = true
		}
	}
	if len(names) > api.MostSensors {
		return nil, model.Invalid("%d sensors are over the limit of %d", len(names), api.MostSensors)
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// runsOn finds the target's runs that are live, or have been since a time.
func (in *Intake) runsOn(ctx context.Context, target api.ReadingsTarget, since time.Time, answer *api.ReadingsJoined) ([]model.Run, error) {
	filter := model.RunFilter{From: since, Limit: mostJoined, Game: lists.Optional(target.Game)}
	if target.Run != "" {
		return in.Store.Runs(ctx, model.RunFilter{ID: []string{target.Run}, Game: filter.Game})
	}
	filter.Machine = []string{target.Machine}
	runs, err := in.Store.Runs(ctx, filter)
	// A game that crashed stays live for a while.
	isOver := func(run model.Run) bool { return run.State != model.RunLive || !run.SilentSince.IsZero() }
	if err != nil || !target.Unnamed && slices.ContainsFunc(runs, func(run model.Run) bool { return !isOver(run) }) {
		return runs, err
	}
	filter.Machine, filter.State = []string{""}, []string{model.RunLive}
	unnamed, err := in.Store.Runs(ctx, filter)
	switch unnamed = slices.DeleteFunc(unnamed, isOver); {
	case len(unnamed) > 0 && !target.Unnamed:
		answer.Notes = append(answer.Notes, api.NoteUnnamed)
		return runs, err
	case len(unnamed) > 1:
		answer.Notes = append(answer.Notes, "several live runs name no machine, so none of them gets sensor readings; give --game or --run, or have the game send `machine`")
		return runs, err
	}
	return append(runs, unnamed...), err
}

// readingsBatch puts each reading in the second of the run's clock that holds its middle.
func readingsBatch(run telemetry.Run, stats []string, readings []api.Reading, started, ended time.Time) *telemetry.Batch {
	b := &telemetry.Batch{Run: telemetry.Run{ID: run.ID, Game: run.Game, Source: model.SourceReadings, Sampled: true}}
	for _, name := range stats {
		b.Stats = append(b.Stats, telemetry.Stat{Name: name})
	}
	for _, reading := range readings {
		offset := reading.Time.Add(time.Second / 2).Sub(started)
		if offset < 0 || reading.Time.After(ended) || len(reading.Values) == 0 {
			continue
		}
		b.FrameMS, b.TimeMS = append(b.FrameMS, 1000), append(b.TimeMS, float64(offset.Truncate(time.Second).Milliseconds()))
		for i := range b.Stats {
			value, has := reading.Values[b.Stats[i].Name]
			if !has {
				value = math.NaN()
			}
			b.Stats[i].Values = append(b.Stats[i].Values, float32(value))
		}
	}
	return b
}

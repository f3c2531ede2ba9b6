package query

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/pattern"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query/runformat"
	"github.com/telemd/telemd/telemetry"
)

// Export is a run that is ready to be written as a file.
type Export struct {
	FileName, MediaType string
	// Write streams the file, which may be larger than memory.
	Write func(context.Context, io.Writer) error
}

// Export checks all that it can beforehand, since a refusal cannot follow a file's first byte.
func (s *Service) Export(ctx context.Context, run string, request api.ExportRequest) (Export, error) {
	format, err := runformat.Named(request.Format)
	if err != nil {
		return Export{}, err
	}
	record, frames, err := s.someFrames(ctx, run)
	if err != nil {
		return Export{}, err
	}
	first, last, err := framesReaching(&frames.Timeline, request.FromMS, cmp.Or(request.ToMS, math.Inf(1)))
	if err != nil {
		return Export{}, err
	}
	stats, err := exportedStats(record.AliasedStats(), request.Stat)
	if err != nil {
		return Export{}, err
	}
	write := func(ctx context.Context, out io.Writer) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		e := newExporter(format.NewWriter(out, runformat.Header{Run: record.Run.Run, Stats: stats}), stats, first, last)
		var failure error
		err := s.Store.Replay(ctx, record, func(b *telemetry.Batch) {
			if failure == nil {
				failure = e.add(b)
			}
			if failure != nil || e.isDone {
				stop()
			}
		})
		switch {
		case failure != nil:
			return failure
		case !e.isDone:
			return cmp.Or(err, model.NotFound("run %s lost its frames while it was exported", run))
		}
		return e.out.Close()
	}
	return Export{FileName: run + format.Extension, MediaType: format.MediaType, Write: write}, nil
}

// framesReaching returns the first and the last of the frames that lie between two times, in part or whole.
func framesReaching(t *analysis.Timeline, fromMS, toMS float64) (first, last uint64, err error) {
	from, to := 0, len(t.Frame)
	for from < to && t.TimeMS[from] < fromMS && t.TimeMS[from]+float64(t.FrameMS[from]) <= fromMS {
		from++
	}
	for to > from && t.TimeMS[to-1] > toMS {
		to--
	}
	switch end := len(t.Frame) - 1; {
	case !(fromMS <= toMS):
		return 0, 0, model.Invalid("the stretch ends at %g s, before its start at %g s; swap them", toMS/1000, fromMS/1000)
	case from == to:
		return 0, 0, model.Invalid("no frame lies in that stretch; the run's frames go from %.1f to %.1f s",
			t.TimeMS[0]/1000, (t.TimeMS[end]+float64(t.FrameMS[end]))/1000)
	}
	return t.Frame[from], t.Frame[to-1], nil
}

// exportedStats returns the stats that match, by name. Frame times always come.
func exportedStats(all []telemetry.StatInfo, patterns []string) ([]telemetry.StatInfo, error) {
	for _, wanted := range patterns {
		matches := func(stat telemetry.StatInfo) bool { return pattern.AnyGlob([]string{wanted}, stat.Name) }
		if !slices.ContainsFunc(all, matches) && !matches(telemetry.StatInfo{Name: telemetry.FrameStat}) {
			return nil, model.Invalid("the run has no stat that matches %.80q; its page lists them, and * stands for any text", wanted)
		}
	}
	stats := slices.DeleteFunc(slices.Clone(all), func(stat telemetry.StatInfo) bool { return len(patterns) > 0 && !pattern.AnyGlob(patterns, stat.Name) })
	slices.SortFunc(stats, func(a, b telemetry.StatInfo) int { return strings.Compare(a.Name, b.Name) })
	return stats, nil
}

// exporter deals a run's batches out to a writer, a frame at a time.
type exporter struct {
	out         runformat.Writer
	first, last uint64
	isDone      bool
	// places has each stat's index among a frame's values, by its name in lower case.
	places map[string]int
	// timeline gives each frame the clock, zone and phase that every other read does.
	timeline analysis.Timeline
}

func newExporter(out runformat.Writer, stats []telemetry.StatInfo, first, last uint64) *exporter {
	e := &exporter{out: out, first: first, last: last, places: map[string]int{}}
	for i, stat := range stats {
		e.places[strings.ToLower(stat.Name)] = i
	}
	return e
}

func (e *exporter) add(b *telemetry.Batch) error {
	t, from := &e.timeline, len(e.timeline.Frame)
	t.Events = t.Events[:0]
	t.Append(b)
	columns := make([][]float32, len(e.places))
	for _, stat := range b.Stats {
		if place, wanted := e.places[strings.ToLower(stat.Name)]; wanted {
			columns[place] = stat.Values
		}
	}
	events, scopes, values := t.Events, b.Scopes, make([]float32, len(columns))
	for i := from; i < len(t.Frame) && !e.isDone; i++ {
		span := t.SpanAt(i)
		f := runformat.Frame{Number: t.Frame[i], TimeMS: t.TimeMS[i], MS: t.FrameMS[i], Zone: span.Zone, Phase: span.Phase, Values: values}
		f.Events, events = cutLeading(events, func(event telemetry.Event) bool { return event.Frame <= f.Number })
		f.Scopes, scopes = cutLeading(scopes, func(scope telemetry.Scope) bool { return scope.Frame <= f.Number })
		if f.Number < e.first {
			continue
		}
		for place, column := range columns {
			values[place] = telemetry.Absent()
			if column != nil {
				values[place] = column[f.Number-b.FirstFrame]
			}
		}
		if err := e.out.Write(&f); err != nil {
			return err
		}
		e.isDone = f.Number >= e.last
	}
	return nil
}

func cutLeading[T any](all []T, leads func(T) bool) (leading, rest []T) {
	count := 0
	for count < len(all) && leads(all[count]) {
		count++
	}
	return all[:count], all[count:]
}

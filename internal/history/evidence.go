package history

import (
	"context"
	"slices"
	"strings"
	"unsafe"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/judge"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// evidenceBytes bounds the final runs that are kept in memory, with their summaries.
const evidenceBytes = 32 << 20

// runVersion names a final run as it stood. Its summary and findings are stored before its record, so they stand with it.
type runVersion struct {
	id      string
	updated int64
}

func versionOf(r *model.Run) runVersion { return runVersion{r.ID, r.Updated.UnixMicro()} }

// withEvidence lends runs their full records, summaries and findings for one use, which must not change them.
func (s *Service) withEvidence(ctx context.Context, runs []*judge.Run, use func()) error {
	light := make([]judge.Run, len(runs))
	for i, run := range runs {
		light[i] = *run
	}
	defer func() {
		for i, run := range runs {
			*run = light[i]
		}
	}()
	var missing []*judge.Run
	for _, run := range runs {
		if kept, found := s.evidence.Get(versionOf(&run.Record)); found {
			*run = *kept
		} else {
			missing = append(missing, run)
		}
	}
	read, _, err := s.readEvidence(ctx, missing)
	if err != nil {
		return err
	}
	for i, run := range missing {
		*run = *read[i]
	}
	if err := s.addHitchesIfScoped(ctx, runs); err != nil {
		return err
	}
	use()
	return nil
}

// readAhead reads as much of what withEvidence will be asked for as can be kept, in a
// few large queries where it would make several for each series.
func (s *Service) readAhead(ctx context.Context, runs []*judge.Run) error {
	// few is about one series' window, which withEvidence would read at once anyway.
	const few, samples = 200, 20
	room := evidenceBytes * 3 / 4
	var missing []*judge.Run
	for _, run := range runs {
		if kept, found := s.evidence.Get(versionOf(&run.Record)); found {
			room -= sizeOf(kept)
		} else if run.Record.State != model.RunLive {
			missing = append(missing, run)
		}
	}
	if room <= 0 {
		return nil
	}
	if len(missing) > few {
		// Games differ a hundredfold in the size of a summary, so a sample comes from all over.
		var sample, rest []*judge.Run
		for i, run := range missing {
			if i%(len(missing)/samples) == 0 {
				sample = append(sample, run)
			} else {
				rest = append(rest, run)
			}
		}
		_, bytes, err := s.readEvidence(ctx, sample)
		if err != nil {
			return err
		}
		missing = rest[:min(max(room-bytes, 0)/(bytes/len(sample)), len(rest))]
	}
	_, _, err := s.readEvidence(ctx, missing)
	return err
}

// readEvidence returns full copies of runs, in their order, and keeps those that are final.
func (s *Service) readEvidence(ctx context.Context, runs []*judge.Run) (full []*judge.Run, bytes int, err error) {
	if len(runs) == 0 {
		return nil, 0, nil
	}
	records, err := s.opts.Store.Runs(ctx, model.RunFilter{ID: idsOf(runs)})
	if err != nil {
		return nil, 0, err
	}
	byID := make(map[string]*model.Run, len(records))
	for i := range records {
		byID[records[i].ID] = &records[i]
	}
	// Nothing is judged by a live run's figures.
	final := idsOf(slices.DeleteFunc(slices.Clone(runs), func(run *judge.Run) bool { return run.Record.State == model.RunLive }))
	fired, err := s.opts.Store.RulesFired(ctx, final)
	if err != nil {
		return nil, 0, err
	}
	scoped, err := s.opts.Store.ScopedRuns(ctx, final)
	if err != nil {
		return nil, 0, err
	}
	slices.Sort(scoped)
	summaries, err := s.opts.Store.Summaries(ctx, final)
	if err != nil {
		return nil, 0, err
	}
	for _, light := range runs {
		id := light.Record.ID
		run := &judge.Run{Record: light.Record, Summary: summaries[id], Fired: fired[id]}
		_, run.Scoped = slices.BinarySearch(scoped, id)
		if record := byID[id]; record != nil {
			// The state stays as first read, so that one verdict sees one moment.
			run.Record = *record
			run.Record.State = light.Record.State
		}
		size := sizeOf(run)
		if byID[id] != nil && run.Record.State != model.RunLive && versionOf(&run.Record) == versionOf(&light.Record) {
			s.evidence.Put(versionOf(&run.Record), run, size)
		}
		full, bytes = append(full, run), bytes+size
	}
	return full, bytes, nil
}

// sizeOf is about how much memory a run takes.
func sizeOf(run *judge.Run) int {
	const perRun, perEntry = 1400, 128
	bytes := perRun + perEntry*(len(run.Record.Labels)+len(run.Record.Settings)+len(run.Fired)+len(run.Summary.Loads))
	for _, zone := range run.Summary.Zones {
		bytes += int(unsafe.Sizeof(zone)) + cap(zone.Stats)*int(unsafe.Sizeof(analysis.StatSummary{})) + cap(zone.Histogram)*int(unsafe.Sizeof(analysis.Bin{}))
	}
	return bytes
}

// summarize gives runs their summaries, with only some stats if any are named. They must not be changed.
func (s *Service) summarize(ctx context.Context, runs []*judge.Run, stats ...string) error {
	missing := s.recall(runs, stats)
	summaries, err := s.opts.Store.Summaries(ctx, idsOf(missing), stats...)
	for _, run := range missing {
		run.Summary = summaries[run.Record.ID]
	}
	return err
}

// recall is summarize for the runs that are in memory, and returns the rest.
func (s *Service) recall(runs []*judge.Run, stats []string) (missing []*judge.Run) {
	for _, run := range runs {
		if kept, found := s.evidence.Get(versionOf(&run.Record)); found {
			run.Summary = withOnly(kept.Summary, stats)
		} else {
			missing = append(missing, run)
		}
	}
	return missing
}

func withOnly(summary analysis.Summary, stats []string) analysis.Summary {
	if len(stats) == 0 {
		return summary
	}
	summary.Zones = lists.Map(summary.Zones, func(zone analysis.ZoneSummary) analysis.ZoneSummary {
		all := zone.Stats
		zone.Stats = nil
		for _, stat := range all {
			if slices.ContainsFunc(stats, func(name string) bool { return strings.EqualFold(name, stat.Name) }) {
				zone.Stats = append(zone.Stats, stat)
			}
		}
		return zone
	})
	return summary
}

func idsOf(runs []*judge.Run) []string {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.Record.ID
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

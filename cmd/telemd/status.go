package main

import (
	"strconv"
	"time"

	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

type statusCmd struct {
	serverFlags
	jsonFlag
}

func (c *statusCmd) Run(e *env, daemon *client.Client) error {
	s, err := daemon.Status(e.ctx)
	if err != nil {
		return err
	}
	return c.print(e, s, func() error {
		const mb = 1 << 20
		e.printf("telemd %s at %s, since %s\n", plaintext.Line(s.Version), daemon.URL(), s.Started.Local().Format(time.DateTime))
		e.printf("Queue    %d batches, %.1f s behind, %d of %d MB\n", s.Queue.Batches, s.Queue.LagSeconds, s.Queue.Bytes/mb, s.Queue.MaxBytes/mb)
		if s.StoreAnswered() {
			e.printf("Runs     %d, of which %d live\n", s.Runs, s.LiveRuns)
			e.printf("Ingest   %.0f frames and %.1f batches a second\n", s.FramesPerSecond, s.BatchesPerSecond)
			e.printf("Disk     %d MB used, %d MB free\n", s.Disk.UsedBytes/mb, s.Disk.FreeBytes/mb)
			e.printf("Refused  %d batches and tokens in 30 days\n", s.RefusedTotal)
		}
		for _, problem := range s.Problems {
			e.printf("PROBLEM  %s\n", plaintext.Line(problem))
		}
		return printSection(e, []string{"LAST REFUSED", "TIMES", "SENDER", "SUBJECT", "REASON"}, s.Refused, func(r model.Refusal) []string {
			return []string{localTime(r.Time), strconv.FormatUint(r.Count, 10), r.Sender, r.Subject, r.Reason}
		})
	})
}

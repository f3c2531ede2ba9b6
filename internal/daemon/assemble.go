package daemon

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/telemd/telemd/ingest"
	"github.com/telemd/telemd/internal/alert"
	"github.com/telemd/telemd/internal/daemon/services"
	"github.com/telemd/telemd/internal/history"
	"github.com/telemd/telemd/internal/levels"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/period"
	"github.com/telemd/telemd/internal/query"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/internal/runs/attachments"
	"github.com/telemd/telemd/internal/runs/experiments"
	"github.com/telemd/telemd/internal/runs/importer"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/internal/triage"
)

// assemble builds the services over the open store and bus, and sets those
// that work in the background going until ctx is done.
func (d *Daemon) assemble(ctx context.Context) {
	cfg, log := d.opts.Config, d.opts.Log
	aliases := alias.New(cfg.Aliases)
	quota := &runs.Quota{Store: d.store, Aliases: aliases, MaxLiveRuns: cfg.Limits.LiveRuns, MaxStatNames: cfg.Limits.StatNames}
	refusals := &d.refusals
	refusals.Store, refusals.Log = d.store, log
	manager := runs.NewManager(runs.Options{
		Store: d.store, Rules: &cfg.Rules, Aliases: aliases, Quota: quota, Log: log, Timeout: cfg.RunTimeout, Now: time.Now,
	})
	host, _ := os.Hostname()
	hurry := make(chan struct{}, 1)
	ingestion := services.Ingest{
		Bus: d.bus, Store: d.store, Manager: manager, Quota: quota, Refusals: refusals, Stored: new(services.Totals), Hurry: hurry,
		Log: log, Name: host + " " + d.listener.Addr().String(), OnBurst: d.opts.OnBurst,
	}

	d.Services = &services.Services{
		Log: log, Config: cfg, Access: d.policy, SignOuts: d.signOuts, Ready: d.ready, Metrics: d.metrics(ingestion),
		Query: &query.Service{
			Store: d.store, Rules: &cfg.Rules, Idling: cfg.Branches, Now: time.Now, Started: time.Now().UTC(), Queue: d.queueStatus, IngestTrouble: manager.Trouble,
			SQLLimits: store.QueryLimits{Time: cfg.Limits.QueryTime, MemoryBytes: int64(cfg.Limits.QueryMemoryMB) << 20, Rows: cfg.Limits.QueryRows},
		},
		History: history.New(history.Options{Store: d.store, Config: cfg.Gate, Rules: &cfg.Rules, Idling: cfg.Branches, Log: log}),
		Control: &runs.Control{Store: d.store, Conn: d.bus.Conn()},
		Intake:  &intake.Intake{Bus: d.bus, Store: d.store, Quota: quota, Refusals: refusals, Hurry: hurry},
	}
	d.Triage = triage.New(d.store, time.Now)
	d.Period = &period.Service{Query: d.Query, History: d.History, Triage: d.Triage}
	d.Alerts = &alert.Service{
		Config: cfg.Alerts, PublicURL: cmp.Or(cfg.PublicURL, d.URL()), Store: d.store, Triage: d.Triage, NATS: d.bus.Conn(), Log: log,
		Digest: d.Period.Digest,
	}
	d.Query.AlertRoutes = d.Alerts.Routes
	d.Attachments = &attachments.Service{Store: d.store, Flush: d.Intake.Flush, Now: time.Now}
	d.Experiments = &experiments.Service{Store: d.store, Now: time.Now}
	d.Levels = &levels.Service{Store: d.store, Now: time.Now}
	d.Uploads = &importer.Uploads{
		Intake: d.Intake, Control: d.Control, Attachments: d.Attachments, Aliases: cfg.Aliases, MaxBytes: int64(cfg.Limits.UploadMB) << 20,
	}

	d.work.Go(func() { ingest.Run(ctx, ingestion) })
	if d.policy.Locked() {
		d.work.Go(func() { d.signOuts.Follow(ctx) })
	}
	d.lead(ctx,
		d.expireFrames,
		d.History.Watch,
		d.Alerts.Run,
	)
}

// lead runs tasks while this daemon is the leader. Each must
// return when its context is done, and may be started again later.
func (d *Daemon) lead(ctx context.Context, tasks ...func(context.Context)) {
	d.work.Go(func() {
		d.bus.Lead(ctx, func(leaseCtx context.Context) {
			var running sync.WaitGroup
			for _, task := range tasks {
				running.Go(func() { task(leaseCtx) })
			}
			<-leaseCtx.Done()
			running.Wait()
		})
	})
}

func (d *Daemon) ready(ctx context.Context) error {
	if !d.bus.Conn().IsConnected() {
		return errors.New("NATS is not answering")
	}
	if d.store.Answers(ctx) != nil {
		return errors.New("ClickHouse is not answering")
	}
	return d.bus.Blocked()
}

// expireFrames applies the retention soon after the start, and then a few
// times a day, since each pass rewrites the parts that it touches.
func (d *Daemon) expireFrames(ctx context.Context) {
	const first, every = time.Minute, 6 * time.Hour
	days := d.Config.RetentionDays
	for pause := first; days > 0 && wait.For(ctx, pause) == nil; pause = every {
		expired, err := d.Control.Expire(ctx, time.Now().AddDate(0, 0, -days))
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot expire old frames; will try again", "error", err)
		} else if expired > 0 {
			d.Log.Info("expired old frames", "runs", expired, "days", days)
		}
	}
}

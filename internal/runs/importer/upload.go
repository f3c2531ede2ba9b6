package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/runs"
	"github.com/telemd/telemd/internal/runs/alias"
	"github.com/telemd/telemd/internal/runs/attachments"
	"github.com/telemd/telemd/internal/runs/intake"
	"github.com/telemd/telemd/telemetry"
)

const (
	// maxUploads bounds the disk and memory that uploads can take together.
	maxUploads = 4
	maxSkipS   = 24 * 3600
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN ()._+-]+`)

// Uploads imports the files that are posted to a daemon.
type Uploads struct {
	Intake      *intake.Intake
	Control     *runs.Control
	Attachments *attachments.Service
	Aliases     alias.Config
	// MaxBytes bounds a file, before and after it is unpacked.
	MaxBytes int64

	running atomic.Int32
}

// Import saves a body to a temporary file, since a capture is read more than once, and imports that.
// For a caller that may only send, stored runs are not looked at.
func (u *Uploads) Import(ctx context.Context, request api.ImportRequest, body io.Reader, onlySends bool) (api.Imported, error) {
	if request.SkipS < 0 || request.SkipS > maxSkipS {
		return api.Imported{}, api.Invalid("skip_s is %v; give seconds, from 0 to a day", request.SkipS)
	}
	defer u.running.Add(-1)
	if u.running.Add(1) > maxUploads {
		return api.Imported{}, api.Errorf(http.StatusServiceUnavailable, "%d uploads are under way; try again in a moment", maxUploads)
	}
	folder, err := os.MkdirTemp("", "telemd-upload-")
	if err != nil {
		return api.Imported{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	var imported api.Imported
	path := filepath.Join(folder, safeName(request.Name))
	if err = u.save(path, body); err == nil {
		importer := &Importer{Daemon: local{u, onlySends}, Options: u.options(request)}
		imported, err = importer.Import(ctx, capture.Source{Files: []capture.File{{Path: path}}})
	}
	switch {
	case errors.Is(err, capture.ErrTooLarge):
		return imported, api.Errorf(http.StatusRequestEntityTooLarge,
			"unpacked, the file is over the limit of %d MB; use `telemd import`, or raise limits.upload_mb", u.MaxBytes>>20)
	case err != nil && !errors.As(err, new(DaemonError)):
		return imported, api.Invalid("%s", strings.ReplaceAll(err.Error(), folder+string(filepath.Separator), ""))
	}
	return imported, err
}

func (u *Uploads) save(path string, body io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return daemonError(err)
	}
	size, err := io.Copy(file, io.LimitReader(body, u.MaxBytes+1))
	var disk *os.PathError
	switch err = errors.Join(err, file.Close()); {
	case errors.As(err, &disk):
		return daemonError(err)
	case err != nil:
		return fmt.Errorf("the upload was cut short: %w", err)
	case size > u.MaxBytes:
		return capture.ErrTooLarge
	}
	return nil
}

// safeName keeps of a sender's file name only what cannot lead out of a folder.
func safeName(name string) string {
	const most = 200
	name = unsafeInName.ReplaceAllString(name[strings.LastIndexAny(name, `/\`)+1:], "_")
	return cmp.Or(strings.Trim(strings.ToValidUTF8(name[max(len(name)-most, 0):], ""), ". "), "upload")
}

func (u *Uploads) options(r api.ImportRequest) capture.Options {
	return capture.Options{
		Run: telemetry.Run{
			Game: r.Game, Build: r.Build, BuildTime: r.BuildTime.UTC(), Branch: r.Branch, Commit: r.Commit, BuildConfig: r.BuildConfig, Kind: r.Kind,
			Device: r.Device, Machine: r.Machine, Scenario: r.Scenario, Config: r.Config, TargetFPS: r.TargetFPS,
		},
		Zone: r.Zone, Process: r.Process, Skip: time.Duration(r.SkipS * float64(time.Second)),
		Aliases: eventAliases(u.Aliases), MaxBytes: u.MaxBytes,
	}
}

// local is the daemon that this process is.
type local struct {
	*Uploads
	onlySends bool
}

func (l local) Run(ctx context.Context, id string) (*api.Run, error) {
	if l.onlySends {
		return nil, nil
	}
	records, err := l.Intake.Store.RunRecords(ctx, []string{id})
	if len(records) == 0 {
		return nil, err
	}
	return &records[0].Run, nil
}

func (l local) Send(ctx context.Context, b *telemetry.Batch) error {
	err := l.Intake.Send(ctx, b)
	// A large file can fill the queue faster than it drains.
	if isPassing(err) && l.Intake.Flush(ctx) == nil {
		return l.Intake.Send(ctx, b)
	}
	return err
}

func (l local) Relabel(ctx context.Context, id string, fields telemetry.Run) error {
	return l.Control.Edit(ctx, id, api.RunEdit{Relabel: &fields})
}

func (l local) Attach(ctx context.Context, run string, request api.AttachRequest, content []byte) error {
	_, err := l.Attachments.Add(ctx, run, request, content)
	return err
}

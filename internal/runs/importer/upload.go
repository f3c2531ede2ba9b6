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
	"sync"
	"sync/atomic"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/model"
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
	// finalWithin bounds the wait for an upload's runs to be analysed.
	finalWithin = time.Minute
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
	// placing lets each upload find the runs of the one before, which a trimmed copy would otherwise overwrite.
	placing sync.Mutex
}

// Import saves a body to a temporary file, since a capture is read more than once, and imports that.
// It returns once the runs are final. For a caller that may only send, it neither looks at stored runs nor waits.
func (u *Uploads) Import(ctx context.Context, request api.ImportRequest, body io.Reader, onlySends bool) (api.Uploaded, error) {
	if request.SkipS < 0 || request.SkipS > maxSkipS {
		return api.Uploaded{}, model.Invalid("skip_s is %v; give seconds, from 0 to a day", request.SkipS)
	}
	if err := CheckIfStored(request.IfStored); err != nil {
		return api.Uploaded{}, model.Invalid("if_stored: %v", err)
	}
	defer u.running.Add(-1)
	if u.running.Add(1) > maxUploads {
		return api.Uploaded{}, api.Errorf(http.StatusServiceUnavailable, "%d uploads are under way; try again in a moment", maxUploads)
	}
	folder, err := os.MkdirTemp("", "telemd-upload-")
	if err != nil {
		return api.Uploaded{}, err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	var uploaded api.Uploaded
	path := filepath.Join(folder, safeName(request.Name))
	err = u.save(path, body)
	if err == nil {
		uploaded, err = u.importSaved(ctx, request, path, onlySends)
	}
	switch {
	case errors.Is(err, capture.ErrTooLarge):
		return uploaded, api.Errorf(http.StatusRequestEntityTooLarge,
			"unpacked, the file is over the limit of %d MB, or holds too many files; use `telemd import`, or raise limits.upload_mb", u.MaxBytes>>20)
	case err != nil && !errors.As(err, new(DaemonError)):
		return uploaded, model.Invalid("%s", forUpload(withoutFolder(path, err.Error())))
	}
	reword(uploaded)
	return uploaded, err
}

func (u *Uploads) importSaved(ctx context.Context, request api.ImportRequest, path string, onlySends bool) (api.Uploaded, error) {
	into := &Importer{Daemon: local{u, onlySends}, Options: u.options(request), IfStored: request.IfStored}
	if onlySends {
		return importUpload(ctx, into, path)
	}
	u.placing.Lock()
	defer u.placing.Unlock()
	uploaded, err := importUpload(ctx, into, path)
	if err == nil {
		u.awaitFinal(ctx, append(lists.Map(uploaded.Runs, func(run api.Imported) string { return run.Run }), uploaded.Run))
	}
	return uploaded, err
}

// awaitFinal gives up quietly: the batches are safe in the queue, and a run's page follows it until it is final.
func (u *Uploads) awaitFinal(ctx context.Context, ids []string) {
	ctx, cancel := context.WithTimeout(ctx, finalWithin)
	defer cancel()
	err := u.Intake.Flush(ctx)
	for pause := 10 * time.Millisecond; err == nil; pause = min(2*pause, 250*time.Millisecond) {
		live, failed := u.Intake.Store.Runs(ctx, model.RunFilter{ID: ids, State: []string{model.RunLive}})
		if failed != nil || len(live) == 0 {
			return
		}
		err = wait.For(ctx, pause)
	}
}

// importUpload imports a capture, or each one in an archive. It fails if it can import none.
func importUpload(ctx context.Context, into *Importer, path string) (uploaded api.Uploaded, err error) {
	found, err := capture.Find(ctx, []string{path}, into.Options)
	if err != nil {
		return uploaded, err
	}
	defer found.Close()
	failures := found.Failures
	for _, source := range found.Sources {
		imported, err := into.Import(ctx, source)
		switch file := source.Files[0].Path; {
		case errors.As(err, new(DaemonError)), ctx.Err() != nil:
			return uploaded, cmp.Or(err, ctx.Err())
		case err != nil:
			failures = append(failures, err)
		case file == path:
			return api.Uploaded{Imported: imported}, nil
		default:
			imported.File = filepath.ToSlash(strings.TrimPrefix(file, path+string(filepath.Separator)))
			uploaded.Runs = append(uploaded.Runs, imported)
		}
	}
	for _, note := range found.Notes {
		uploaded.Skipped = append(uploaded.Skipped, withoutFolder(path, note))
	}
	for _, failure := range failures {
		uploaded.Failed = append(uploaded.Failed, withoutFolder(path, failure.Error()))
	}
	switch {
	case len(uploaded.Runs) > 0:
		uploaded.Imported = uploaded.Runs[0]
		return uploaded, nil
	case len(failures) > 0:
		return uploaded, errors.Join(failures...)
	}
	const most = 5
	return uploaded, errors.New(strings.Join(append([]string{path + " holds no capture"}, found.Notes[:min(len(found.Notes), most)]...), "\n"))
}

// withoutFolder takes the daemon's temporary folder out of a message about an upload.
func withoutFolder(upload, message string) string {
	return strings.ReplaceAll(message, filepath.Dir(upload)+string(filepath.Separator), "")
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
		FrameColumn: r.FrameColumn, Unit: r.Unit, FrameScope: r.FrameScope, PathPattern: r.PathPattern,
		Aliases: eventAliases(u.Aliases), MaxBytes: u.MaxBytes,
	}
}

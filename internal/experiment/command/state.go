package command

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/telemd/telemd/internal/lib/atomicfile"
	"github.com/telemd/telemd/internal/lib/digest"
)

const (
	stateFile   = "experiment.json"
	lockFile    = "lock"
	runsFolder  = "runs"
	outcomeFile = "outcome.json"
	// keptFor is how long the logs and captures of an experiment that nobody has touched are kept.
	keptFor = 30 * 24 * time.Hour
)

// state is what is saved of an experiment, besides the outcome of each run.
type state struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Sessions counts the times that it was started or resumed.
	Sessions int  `json:"sessions"`
	Finished bool `json:"finished"`
	// RanOutAt is the limit on runs that kept it from an answer, if one did.
	RanOutAt int `json:"ran_out_at,omitempty"`
}

// outcome is what came of one job.
type outcome struct {
	Job     string   `json:"job"`
	Result  *Result  `json:"result,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// openState locks the experiment's folder, and loads what there is to resume.
func (r *Runner) openState(now time.Time) error {
	root, err := stateRoot(r.opts.StateDir)
	if err != nil {
		return err
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	reading := r.opts.Capture
	identity := append([]string{here, r.opts.Game, fmt.Sprint(reading.Skip, reading.Process, reading.FrameColumn, reading.Unit, reading.PathPattern)}, r.opts.Identity...)
	r.dir = filepath.Join(root, r.opts.Kind+"-"+digest.Of(identity...))
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return fmt.Errorf("cannot keep the experiment's state: %w; name another folder with --state", err)
	}
	r.lock = flock.New(filepath.Join(r.dir, lockFile))
	if locked, err := r.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another telemd is running this same experiment; wait for it, or stop it and run this again to resume")
	}
	if err := r.load(now); err != nil {
		return errors.Join(err, r.Close())
	}
	prune(root, now)
	return nil
}

func stateRoot(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is nowhere to keep the experiment's state (%w); name a folder with --state", err)
	}
	return filepath.Join(cache, "telemd", "experiments"), nil
}

func (r *Runner) load(now time.Time) error {
	err := readJSON(filepath.Join(r.dir, stateFile), &r.state)
	over := r.state.Finished && (r.state.RanOutAt == 0 || r.opts.MaxRuns <= r.state.RanOutAt)
	switch {
	case r.opts.Fresh || over || errors.Is(err, fs.ErrNotExist):
		r.state = state{ID: "x-" + strings.ToLower(rand.Text()[:12]), Started: now.UTC()}
		err = errors.Join(os.RemoveAll(filepath.Join(r.dir, runsFolder)), os.RemoveAll(r.Scratch()))
	case err == nil:
		err = r.loadOutcomes()
	}
	if err != nil {
		return fmt.Errorf("cannot use the saved state: %w; --fresh starts again", err)
	}
	r.state.Sessions++
	r.state.Finished, r.state.RanOutAt = false, 0
	return writeJSON(filepath.Join(r.dir, stateFile), r.state)
}

func (r *Runner) loadOutcomes() error {
	for {
		var saved outcome
		err := readJSON(filepath.Join(r.runDir(len(r.saved)), outcomeFile), &saved)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return err
		} else if saved.Result == nil && saved.Failure == nil {
			break
		}
		r.saved = append(r.saved, saved)
	}
	// The failures that it stopped at are tried again, since their cause may have been put right.
	good := len(r.saved)
	for good > 0 && r.saved[good-1].Result == nil {
		good--
	}
	return r.forgetFrom(good)
}

// forgetFrom drops the saved outcomes from one on, the newest first so that a crash leaves no hole.
func (r *Runner) forgetFrom(first int) error {
	for len(r.saved) > first {
		r.saved = r.saved[:len(r.saved)-1]
		if err := os.RemoveAll(r.runDir(len(r.saved))); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) runDir(index int) string {
	return filepath.Join(r.dir, runsFolder, fmt.Sprintf("%03d", index+1))
}

// prune removes the folders of experiments that have long been left alone.
func prune(root string, now time.Time) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		dir := filepath.Join(root, entry.Name())
		info, err := os.Stat(filepath.Join(dir, stateFile))
		var old state
		if err != nil || now.Sub(info.ModTime()) < keptFor || readJSON(filepath.Join(dir, stateFile), &old) != nil || old.Sessions == 0 {
			continue
		}
		lock := flock.New(filepath.Join(dir, lockFile))
		if idle, _ := lock.TryLock(); idle && lock.Unlock() == nil {
			_ = os.RemoveAll(dir)
		}
	}
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s is damaged (%w)", path, err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content)
}

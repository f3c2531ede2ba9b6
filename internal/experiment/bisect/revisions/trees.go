package revisions

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/telemd/telemd/internal/lib/atomicfile"
)

// Trees keeps the revisions that were played last prepared, each in a numbered
// folder. A file beside the folder names its revision, so that a resumed search finds it.
type Trees struct {
	Dir  string
	Most int
	// Fill makes a folder hold a revision, ready to play. The folder may hold another one, or not exist.
	Fill func(ctx context.Context, dir, revision string) error

	// trees come least recently used first.
	trees []tree
}

type tree struct{ dir, revision string }

func (t tree) label() string { return t.dir + ".revision" }

// Get returns the folder that holds a revision, and fills one if none does.
func (t *Trees) Get(ctx context.Context, revision string) (string, error) {
	if err := t.load(); err != nil {
		return "", err
	}
	at := slices.IndexFunc(t.trees, func(other tree) bool { return other.revision == revision })
	if at < 0 {
		// One whose last filling failed is the first to be used again.
		at = slices.IndexFunc(t.trees, func(other tree) bool { return other.revision == "" })
		if at < 0 && len(t.trees) < t.Most {
			at, t.trees = len(t.trees), append(t.trees, t.numbered(len(t.trees)))
		}
		at = max(at, 0)
		if err := t.refill(ctx, &t.trees[at], revision); err != nil {
			return "", err
		}
	}
	used := t.trees[at]
	t.trees = append(slices.Delete(t.trees, at, at+1), used)
	return used.dir, nil
}

func (t *Trees) numbered(index int) tree {
	return tree{dir: filepath.Join(t.Dir, strconv.Itoa(index+1))}
}

func (t *Trees) refill(ctx context.Context, target *tree, revision string) error {
	target.revision = ""
	if err := atomicfile.Write(target.label(), nil); err != nil {
		return err
	}
	if err := t.Fill(ctx, target.dir, revision); err != nil {
		return err
	}
	target.revision = revision
	return atomicfile.Write(target.label(), []byte(revision))
}

// load finds the trees of an earlier session. A lone one may stand for a place
// outside, such as a workspace or a device, which may have changed since.
func (t *Trees) load() error {
	if t.trees != nil {
		return nil
	}
	for t.Most > 1 && len(t.trees) < t.Most {
		saved := t.numbered(len(t.trees))
		revision, err := os.ReadFile(saved.label())
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return err
		}
		if _, err := os.Stat(saved.dir); err == nil {
			saved.revision = string(revision)
		}
		t.trees = append(t.trees, saved)
	}
	return os.MkdirAll(t.Dir, 0o700)
}

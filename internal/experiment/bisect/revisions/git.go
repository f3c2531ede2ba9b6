// Package revisions lists what a bisect chooses from, out of Git or a file, and
// keeps a work tree for each revision that is played.
package revisions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/experiment/bisect"
	"github.com/telemd/telemd/internal/lib/text"
)

// Repository is the user's. It is only ever read.
type Repository struct {
	// dir is the folder that names are resolved in, and common the one that holds the objects.
	dir, common string
}

// OpenRepository finds the repository that holds a folder.
func OpenRepository(ctx context.Context, dir string) (*Repository, error) {
	common, err := git(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return nil, fmt.Errorf("%w; run bisect in the game's Git repository, or list its builds in a file for --candidates", err)
	}
	return &Repository{dir: dir, common: common}, nil
}

// Resolve returns the hash of the first of some names that is a commit.
func (r *Repository) Resolve(ctx context.Context, names ...string) (string, error) {
	for _, name := range names {
		if hash, err := git(ctx, r.dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); err == nil {
			return hash, nil
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("this repository has no commit %s; fetch it, with all the history if this is a shallow clone", strings.Join(names, " or ")))
}

// Between lists the commits from one hash to another, parents first.
func (r *Repository) Between(ctx context.Context, good, bad string, firstParent bool) ([]bisect.Revision, error) {
	switch base, _ := git(ctx, r.dir, "merge-base", good, bad); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case good == bad:
		return nil, fmt.Errorf("the good and the bad end are the same commit, %.10s", good)
	case base == bad:
		return nil, errors.New("the bad end is older than the good one; swap them")
	case base == "":
		return nil, errors.New("the ends share no history; if this is a shallow clone, run `git fetch --unshallow`")
	case base != good:
		return nil, fmt.Errorf("the good end is not an ancestor of the bad one; they fork at %.10s, so give that as --good", base)
	}
	args := []string{"rev-list", "--topo-order", "--reverse", "--boundary", "--encoding=UTF-8", "--format=%m%x00%H%x00%P%x00%an%x00%s"}
	if firstParent {
		args = append(args, "--first-parent")
	}
	listed, err := git(ctx, r.dir, append(args, bad, "^"+good, "--")...)
	if err != nil {
		return nil, err
	}
	revisions, parents := []bisect.Revision{{Name: good, Outside: true}}, map[string][]string{}
	for line := range strings.Lines(listed) {
		fields := strings.SplitN(line, "\x00", 5)
		if len(fields) < 5 {
			continue
		}
		revision := bisect.Revision{Name: fields[1], Author: text.String([]byte(fields[3])), Title: text.String([]byte(fields[4])), Outside: fields[0] == "-"}
		if revision.Name == good {
			revisions[0] = revision
			continue
		}
		if revisions = append(revisions, revision); !revision.Outside {
			parents[revision.Name] = strings.Fields(fields[2])
		}
		if firstParent && len(parents[revision.Name]) > 1 {
			parents[revision.Name] = parents[revision.Name][:1]
		}
	}
	index := map[string]int{}
	for i, revision := range revisions {
		for _, parent := range parents[revision.Name] {
			if at, listed := index[parent]; listed {
				revisions[i].Parents = append(revisions[i].Parents, at)
			}
		}
		index[revision.Name] = i
	}
	return revisions, r.markReverts(ctx, revisions, index)
}

// revertLine is what `git revert` writes into its message.
var revertLine = regexp.MustCompile(`This reverts commit ([0-9a-f]{7,})`)

// markReverts fills in which revisions undo others of the range.
func (r *Repository) markReverts(ctx context.Context, revisions []bisect.Revision, index map[string]int) error {
	good, bad := revisions[0].Name, revisions[len(revisions)-1].Name
	listed, err := git(ctx, r.dir, "rev-list", "--grep=This reverts commit", "--format=%x00%H %B", bad, "^"+good, "--")
	for entry := range strings.SplitSeq(listed, "\x00") {
		hash, message, _ := strings.Cut(entry, " ")
		at := index[hash]
		for _, match := range revertLine.FindAllStringSubmatch(message, -1) {
			isUndone := func(other bisect.Revision) bool { return !other.Outside && strings.HasPrefix(other.Name, match[1]) }
			if undone := slices.IndexFunc(revisions[:at], isUndone); undone >= 0 {
				revisions[at].Reverts = append(revisions[at].Reverts, undone)
			}
		}
	}
	return err
}

// CheckOut makes a folder a clone at a commit. It borrows the repository's objects, and unlike
// `git worktree` leaves no trace there. Files that Git does not track stay, so a build is incremental.
func (r *Repository) CheckOut(ctx context.Context, dir, commit string) error {
	if r.switchTo(ctx, dir, commit) == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	// It is new, or an interruption left it damaged.
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if _, err := git(ctx, "", "clone", "--quiet", "--shared", "--no-checkout", "--origin", "origin", "--", r.common, dir); err != nil {
		return err
	}
	// Submodules, large files and partial clones fetch from the real origin.
	for _, key := range []string{"remote.origin.url", "remote.origin.promisor", "remote.origin.partialclonefilter"} {
		if value, err := git(ctx, r.dir, "config", "--get", key); err == nil {
			if _, err := git(ctx, dir, "config", "--", key, value); err != nil {
				return err
			}
		}
	}
	return r.switchTo(ctx, dir, commit)
}

// switchTo names the clone outright, or Git would take any repository above an empty folder for it.
func (*Repository) switchTo(ctx context.Context, dir, commit string) error {
	_, err := git(ctx, dir, "--git-dir=.git", "--work-tree=.", "checkout", "--quiet", "--force", "--detach", commit)
	return err
}

// redirections are set in a hook, and would turn a clone's commands on the user's checkout.
var redirections = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirections, name)
	})
	out, err := cmd.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("git: %s", cmp.Or(strings.TrimPrefix(text.String(stderr.Bytes()), "fatal: "), err.Error())))
	}
	return strings.TrimSpace(string(out)), nil
}

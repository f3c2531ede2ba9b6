package revisions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/telemd/telemd/internal/dev/gittest"
	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/experiment/bisect"
	"github.com/telemd/telemd/internal/lib/lists"
)

func TestARangeWithAMerge(t *testing.T) {
	g := gittest.New(t)
	fork := g.Commit("fork", nil)
	good := g.Commit("good", nil)
	g.Commit("main", nil)
	g.Git("checkout", "-b", "side", fork)
	side := g.Commit("side", map[string]string{"side.txt": "side"})
	g.Git("checkout", "main")
	g.Git("merge", "-m", "merge", "side")
	bad := g.Git("rev-parse", "HEAD")

	repository, err := OpenRepository(t.Context(), g.Dir)
	testenv.Check(t, err)
	for firstParent, want := range map[bool]string{false: "fork outside, good outside, main good, merge main side, side fork", true: "good outside, main good, merge main, side outside"} {
		listed, err := repository.Between(t.Context(), good, bad, firstParent)
		testenv.Check(t, err)
		got := lists.Map(listed, func(r bisect.Revision) string {
			if r.Outside {
				return r.Title + " outside"
			}
			return r.Title + " " + strings.Join(lists.Map(r.Parents, func(parent int) string { return listed[parent].Title }), " ")
		})
		if slices.Sort(got); strings.Join(got, ", ") != want || listed[0].Name != good || listed[len(listed)-1].Name != bad {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	for want, ends := range map[string][2]string{"same commit": {good, good}, "swap them": {bad, good}, "they fork at " + fork[:10]: {good, side}} {
		_, err := repository.Between(t.Context(), ends[0], ends[1], false)
		testenv.WantError(t, err, want)
	}
	if hash, err := repository.Resolve(t.Context(), "cl-4182", "side"); hash != side {
		t.Errorf("side is %s (%v)", hash, err)
	}
	_, err = repository.Resolve(t.Context(), "--all")
	testenv.WantError(t, err, "no commit --all")
}

func TestCheckOutLeavesTheUsersRepositoryAlone(t *testing.T) {
	g := gittest.New(t)
	first, second := g.Commit("first", map[string]string{"cost": "1"}), g.Commit("second", map[string]string{"cost": "2"})
	g.Write(map[string]string{"cost": "unsaved"})
	repository, err := OpenRepository(t.Context(), g.Dir)
	testenv.Check(t, err)
	// The tree is an empty folder within the checkout, and Git's variables are as in a hook.
	dir := filepath.Join(g.Dir, "tree")
	testenv.Check(t, os.Mkdir(dir, 0o700))
	t.Setenv("GIT_DIR", filepath.Join(g.Dir, ".git"))
	read := func(path ...string) string {
		content, _ := os.ReadFile(filepath.Join(path...))
		return string(content)
	}
	testenv.Check(t, repository.CheckOut(t.Context(), dir, second))
	g.Write(map[string]string{"tree/built": "output", "tree/cost": "altered by the build"})
	testenv.Check(t, repository.CheckOut(t.Context(), dir, first))
	if read(dir, "cost") != "1" || read(dir, "built") != "output" || read(g.Dir, "cost") != "unsaved" || g.Git("branch", "--show-current") != "main" {
		t.Errorf("the tree has %q and %q, and the checkout %q", read(dir, "cost"), read(dir, "built"), read(g.Dir, "cost"))
	}
}

func TestCandidatesAsPeopleSaveThem(t *testing.T) {
	const clean = "cl 1\ncafé\ncl 3\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	read := func(content string) ([]string, error) {
		path := filepath.Join(t.TempDir(), "builds.txt")
		testenv.Check(t, os.WriteFile(path, []byte(content), 0o600))
		return ReadCandidates(path)
	}
	for _, content := range []string{clean, wide, "\ufeff" + clean, "# oldest first\n\n cl 1 \r\ncaf\xe9\r\ncl 3", "cl 1\rcafé\rcl 3\r"} {
		if names, err := read(content); !slices.Equal(names, []string{"cl 1", "café", "cl 3"}) {
			t.Errorf("%q gave %q (%v)", content, names, err)
		}
	}
	for content, want := range map[string]string{"": "lists 0 revisions", "1\n2\n1\n": "line 3: 1 is on line 1 too", "1\tfix\n2\n": "line 1"} {
		_, err := read(content)
		testenv.WantError(t, err, want)
	}

	names := []string{"1", "2", "3", "4"}
	if listed, err := Among(names, []string{"abc", "2"}, nil); len(listed) != 3 || listed[0].Name != "2" {
		t.Errorf("from 2: %v (%v)", listed, err)
	}
	_, err := Among(names, []string{"3"}, []string{"2"})
	testenv.WantError(t, err, "oldest first")
	_, err = Among(names, nil, []string{"9"})
	testenv.WantError(t, err, "no line of the candidates is 9")
}

func TestTreesAreFilledOnceWhileThereIsRoom(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		most       int
		gets, want string
	}{
		{3, "a b a x c b", "a1 b2 x3 c3"}, {3, "b c d a", "d1 a2"}, {1, "d d b d", "d1 b1 d1"},
	} {
		var filled []string
		trees := Trees{Dir: dir, Most: c.most, Fill: func(_ context.Context, dir, revision string) error {
			if filled = append(filled, fmt.Sprint(revision, filepath.Base(dir))); revision == "x" {
				return errors.New("it does not build")
			}
			return os.MkdirAll(dir, 0o700)
		}}
		for revision := range strings.FieldsSeq(c.gets) {
			if _, err := trees.Get(t.Context(), revision); (err != nil) != (revision == "x") {
				t.Errorf("%s: %v", revision, err)
			}
		}
		if got := strings.Join(filled, " "); got != c.want {
			t.Errorf("for %s it filled %s, want %s", c.gets, got, c.want)
		}
	}
}

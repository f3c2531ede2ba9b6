package conformance_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

// program is a driver that is handed its script in files.
type program struct {
	t     *testing.T
	dir   string
	parts int
	ended chan struct{}
	err   error // set before ended is closed
}

// process starts a driver, with a folder as its last argument.
func process(t *testing.T, env map[string]string, path string, args ...string) game {
	p := &program{t: t, dir: t.TempDir(), ended: make(chan struct{})}
	cmd := exec.CommandContext(t.Context(), path, append(args, p.dir)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "TELEMD_") })
	for name, value := range env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	testenv.Check(t, cmd.Start())
	go func() {
		p.err = cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		<-p.ended
		if t.Failed() {
			t.Logf("%s ended with %v, and said:\n%.4000s", filepath.Base(path), p.err, &output)
		}
	})
	return p
}

func (p *program) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *program) play(script string) {
	p.parts++
	path := filepath.Join(p.dir, fmt.Sprint(p.parts))
	testenv.Check(p.t, os.WriteFile(path+".new", []byte(script), 0o600))
	testenv.Check(p.t, os.Rename(path+".new", path))
	testenv.Eventually(p.t, "the driver to play "+path, func() bool {
		_, err := os.Stat(path + ".done")
		return err == nil || p.hasEnded()
	})
	if p.hasEnded() && !strings.HasSuffix(script, "exit\n") {
		p.t.Fatal("the driver ended early")
	}
}

func (p *program) exit() {
	testenv.Eventually(p.t, "the driver to exit", p.hasEnded)
	testenv.Check(p.t, p.err)
}

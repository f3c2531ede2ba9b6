package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
)

const (
	// startTimeout is long because the engine loads every part's index first.
	startTimeout = 5 * time.Minute
	stopTimeout  = 20 * time.Second
	// keptLines is how much of the child's output explains its death.
	keptLines = 3
)

var stackLine = regexp.MustCompile(`^(\d+\. |\(version )`)

// process is one life of the child.
type process struct {
	child *os.Process
	// stdin ends the child when it closes, which even kill -9 of this process brings about.
	stdin  io.Closer
	exited chan struct{}
	// exit and output may be read once exited is closed.
	exit   error
	output []string
}

func (p *process) pid() int { return p.child.Pid }

func (p *process) kill() {
	_, _ = p.child.Kill(), p.stdin.Close()
	<-p.exited
}

func (p *process) cause() string {
	lines := p.output
	if p.exit != nil {
		lines = append([]string{p.exit.Error()}, lines...)
	}
	if len(lines) == 0 {
		return "it was told to stop"
	}
	return strings.Join(lines, "; ")
}

// childEnv is all that a child inherits: the daemon's environment may hold secrets.
func childEnv() []string {
	return []string{"TZ=UTC", "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH")}
}

func (e *Engine) command() *exec.Cmd {
	cmd := builtInCommand(e.program, e.opts.Dir, e.access.Port)
	if e.opts.Binary != "" {
		cmd = serverCommand(e.program, e.opts.Dir)
	}
	cmd.Env = append(cmd.Env, append(childEnv(), "HOME="+e.opts.Dir)...)
	cmd.Dir, cmd.SysProcAttr = e.opts.Dir, ownProcessGroup()
	return cmd
}

func (e *Engine) spawn() (*process, error) {
	cmd := e.command()
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{child: cmd.Process, stdin: stdin, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if line := strings.TrimSpace(lines.Text()); line != "" && !stackLine.MatchString(line) {
				e.opts.Log.Debug("ClickHouse says", "line", line)
				p.output = append(p.output[max(0, len(p.output)-keptLines+1):], line)
			}
		}
		_, _ = io.Copy(io.Discard, stderr) // An overlong line must not block the child.
		p.exit = cmd.Wait()
	}()
	return p, nil
}

// launch starts a child and waits until it answers.
func (e *Engine) launch(ctx context.Context) (*process, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	child, err := e.spawn()
	if err != nil {
		return nil, fmt.Errorf("start ClickHouse: %w", err)
	}
	for {
		err := e.exec(ctx, "CREATE DATABASE IF NOT EXISTS "+Database)
		if err == nil {
			return child, nil
		}
		select {
		case <-child.exited:
			return nil, fmt.Errorf("ClickHouse did not start in %s: %s", e.opts.Dir, child.cause())
		case <-ctx.Done():
			child.kill()
			return nil, fmt.Errorf("ClickHouse did not answer: %w", errors.Join(ctx.Err(), err))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// shutDown has the engine close its tables and exit.
func (e *Engine) shutDown(ctx context.Context, child *process) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	if e.opts.Binary != "" {
		_ = child.child.Signal(syscall.SIGTERM)
	}
	for {
		// This ends the statement that keeps the built-in engine alive. It is repeated, since just after
		// a start there is none yet. The engine may be gone before it replies, so an error says nothing.
		_ = e.exec(ctx, "KILL QUERY WHERE 1 ASYNC")
		select {
		case <-child.exited:
			return nil
		case <-ctx.Done():
			child.kill()
			return fmt.Errorf("ClickHouse was killed after taking more than %s to stop; stored data is intact", stopTimeout)
		case <-time.After(250 * time.Millisecond):
		}
	}
}

func (e *Engine) exec(ctx context.Context, query string) error {
	conn, err := clickhouse.Open(&clickhouse.Options{
		Addr:        []string{loopback(e.access.Port)},
		Auth:        clickhouse.Auth{Database: "system", Username: daemonUser, Password: e.access.Password},
		DialTimeout: 5 * time.Second,
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, query)
}

package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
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
	child  *os.Process
	exited chan struct{}
	// exit and output may be read once exited is closed.
	exit   error
	output []string
}

func (p *process) pid() int { return p.child.Pid }

func (p *process) kill() {
	_ = p.child.Kill()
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

func (e *Engine) spawn() (*process, error) {
	cmd := childCommand(e.library, e.opts.Dir, e.access.Port)
	// The child ends when this pipe closes, which even kill -9 of the parent brings about.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{child: cmd.Process, exited: make(chan struct{})}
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

// shutDown ends the statement that keeps the engine alive, so that it closes its tables and exits.
func (e *Engine) shutDown(ctx context.Context, child *process) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	for {
		// Repeated, since just after a start there is nothing to kill yet. The
		// engine may be gone before it replies, so an error says nothing.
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

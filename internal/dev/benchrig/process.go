// Package benchrig starts the servers that benchmarks measure, and reads what they cost. It needs Linux.
package benchrig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// CPUSeconds is the user and system time of the processes so far.
func CPUSeconds(pids ...int) float64 {
	const ticksPerSecond, userField, systemField = 100, 11, 12
	total := 0.0
	for _, pid := range pids {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		_, afterName, _ := strings.Cut(string(text), ") ")
		if fields := strings.Fields(afterName); len(fields) > systemField {
			user, _ := strconv.ParseFloat(fields[userField], 64)
			system, _ := strconv.ParseFloat(fields[systemField], 64)
			total += (user + system) / ticksPerSecond
		}
	}
	return total
}

// PeakMB adds up each process's own highest resident size, mapped files included.
func PeakMB(pids ...int) float64 {
	total := 0.0
	for _, pid := range pids {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		var kb float64
		_, rest, _ := strings.Cut(string(text), "VmHWM:")
		_, _ = fmt.Sscan(rest, &kb)
		total += kb / 1024
	}
	return total
}

func children(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(pids, child)
			}
		}
	}
	return pids
}

// FreeAddr is a loopback address that nothing listens on.
func FreeAddr(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// StartServer starts a program, and waits until a URL answers.
func StartServer(ctx context.Context, readyURL, program string, args ...string) (pid int, stop func(), err error) {
	server := exec.CommandContext(ctx, program, args...)
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		return 0, nil, err
	}
	stop = func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	}
	err = WaitFor(ctx, func() (bool, error) {
		_, err := Call(ctx, http.MethodGet, readyURL, nil)
		return err == nil, nil
	})
	if err != nil {
		stop()
	}
	return server.Process.Pid, stop, err
}

// Call returns the body of an answer, or an error unless it is a success.
func Call(ctx context.Context, method, url string, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return "", fmt.Errorf("%s: %s: %.300s", url, response.Status, text)
	}
	return string(text), err
}

// WaitFor asks twice a second, for up to ten minutes.
func WaitFor(ctx context.Context, done func() (bool, error)) error {
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
	return errors.New("gave up waiting")
}

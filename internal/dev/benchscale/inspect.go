package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/dev/benchrig"
)

// measureInspect inspects an Unreal capture of 350 stats.
func measureInspect(ctx context.Context, b bench, megabytes int) ([]figure, error) {
	const stats, rowsAtOnce = 350, 100
	random := rand.New(rand.NewPCG(1, 2))
	header := "EVENTS,FrameTime"
	for i := range stats {
		header += fmt.Sprint(",Exclusive/GameThread/Stat", i)
	}
	var rows []byte
	for range rowsAtOnce {
		rows = fmt.Appendf(rows, ",%.4f", 16+random.Float64())
		for i := range stats {
			rows = fmt.Appendf(rows, ",%.*f", []int{0, 4, 0}[i%3], random.Float64()*[]float64{500, 0.05, 3}[i%3])
		}
		rows = append(rows, '\n')
	}
	repeats := max(megabytes<<20/len(rows), 1)
	parts := []io.Reader{strings.NewReader(header + "\n")}
	for range repeats {
		parts = append(parts, bytes.NewReader(rows))
	}
	file, err := os.Create(filepath.Join(b.dir, "capture.csv"))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(file, io.MultiReader(append(parts, strings.NewReader(header+"\n[HasHeaderRowAtEnd],1\n"))...))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}

	inspect := exec.CommandContext(ctx, b.telemd, "inspect", file.Name())
	inspect.Stderr = os.Stderr
	if err := inspect.Start(); err != nil {
		return nil, err
	}
	// The kernel's own figure at exit would count this process too, whose memory a child starts with.
	var peakMB float64
	for mb := 1.0; mb > 0; time.Sleep(10 * time.Millisecond) {
		mb = benchrig.PeakMB(inspect.Process.Pid)
		peakMB = max(peakMB, mb)
	}
	if err := inspect.Wait(); err != nil {
		return nil, err
	}
	return []figure{
		{"inspect's peak memory", peakMB, "MB"}, {"the same, for each value", peakMB * (1 << 20) / float64(repeats*rowsAtOnce*stats), "bytes"},
		cpu("inspect", (inspect.ProcessState.UserTime() + inspect.ProcessState.SystemTime()).Seconds()),
	}, nil
}

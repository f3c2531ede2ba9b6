package godot_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/godottest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// BenchmarkFrameOf64Stats plays two games at 60 fps side by side, of which one reports.
// It gives the CPU time that this adds to a frame, by the kernel's count.
func BenchmarkFrameOf64Stats(b *testing.B) {
	const frameUS = 1e6 / 60
	d := daemontest.Start(b)
	script := godottest.Script(b, "benchmark.gd")
	// start returns what waits for the game's figures.
	start := func(server, script string) func() (mainUS, allUS float64) {
		cmd, output := game(b, fmt.Sprintf("[telemd]\nserver=%q\n", server), map[string]string{"main": script}), new(strings.Builder)
		cmd.Stdout = output
		testenv.Check(b, cmd.Start())
		return func() (mainUS, allUS float64) {
			testenv.Check(b, cmd.Wait())
			_, figures, _ := strings.Cut(output.String(), "cost ")
			_, err := fmt.Sscan(figures, &mainUS, &allUS)
			testenv.Check(b, err)
			return mainUS, allUS
		}
	}
	var mainUS, allUS float64
	for b.Loop() {
		bare, reporting := start("", strings.Replace(script, "Telemd.stat(stat_name, frame)", "pass", 1)), start(d.URL(), script)
		bareMain, bareAll := bare()
		withMain, withAll := reporting()
		mainUS, allUS = mainUS+withMain-bareMain, allUS+withAll-bareAll
	}
	// The figures mean nothing unless the games reported.
	testenv.Eventually(b, "every frame's last stat", func() bool {
		return len(d.SQL(fmt.Sprint("SELECT 1 FROM stats WHERE name = 'game/stat_63' HAVING count() >= ", 600*b.N))) > 0
	})
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(mainUS/float64(b.N), "main-µs/frame")
	b.ReportMetric(100*mainUS/float64(b.N)/frameUS, "main-%")
	b.ReportMetric(100*allUS/float64(b.N)/frameUS, "all-threads-%")
}

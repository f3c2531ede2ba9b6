// Package simcapture saves simulated runs as Unreal's CSV
// profiler would, for trying the capture path with no engine.
package simcapture

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/telemd/telemd/analysis"
)

// UnrealCSV is a capture of the threads and GPU passes of a recording's frames, from one index up to another.
func UnrealCSV(r *analysis.Recording, from, to int) []byte {
	header, columns := "EVENTS,FrameTime", [][]float32{r.FrameMS}
	for _, stat := range r.Stats {
		name := map[string]string{"game_ms": "GameThreadTime", "render_ms": "RenderThreadTime", "gpu_ms": "GPUTime"}[stat.Name]
		if pass, ok := strings.CutPrefix(stat.Name, "gpu/"); ok {
			name = "GPU/" + pass
		}
		if name != "" {
			header, columns = header+","+name, append(columns, stat.Values)
		}
	}
	text := bytes.NewBufferString(header)
	for frame := from; frame < to; frame++ {
		text.WriteByte('\n')
		for _, column := range columns {
			fmt.Fprintf(text, ",%.4f", column[frame])
		}
	}
	// A capture that ended cleanly repeats its header, and then gives its metadata.
	fmt.Fprintf(text, "\n%s\n[HasHeaderRowAtEnd],1\n", header)
	return text.Bytes()
}

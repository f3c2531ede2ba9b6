package capture_test

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

// BenchmarkUnreal times a file's whole way into batches against encoding/csv
// with ParseFloat, which only parses it. The two take turns, so load hits both.
func BenchmarkUnreal(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var header, rows strings.Builder
	header.WriteString("EVENTS,FrameTime")
	for i := range 350 {
		fmt.Fprintf(&header, ",Exclusive/GameThread/Stat%d", i)
	}
	for range 5000 {
		fmt.Fprintf(&rows, ",%.4f", 16+random.Float64())
		for i := range 350 {
			digits := []int{0, 4, 6}[i%3]
			rows.WriteString("," + strconv.FormatFloat(random.Float64()*[]float64{500, 9, 0.1}[i%3], 'f', digits, 64))
		}
		rows.WriteByte('\n')
	}
	content := header.String() + "\n" + rows.String() + header.String() + "\n[HasHeaderRowAtEnd],1"
	path := file(b, "a.csv", content)

	var ours, theirs time.Duration
	for b.Loop() {
		start := time.Now()
		if report, err := open(b, path, capture.Options{}).Stream(b.Context(), func(*telemetry.Batch) error { return nil }); report.Frames != 5000 {
			b.Fatal(report, err)
		}
		middle := time.Now()
		parseWithStandardLibrary(b, path)
		ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
	}
	b.ReportMetric(float64(b.N*len(content))/1e6/ours.Seconds(), "MB/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-encoding/csv")
}

func parseWithStandardLibrary(b *testing.B, path string) {
	f, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	r := csv.NewReader(f)
	r.ReuseRecord, r.FieldsPerRecord = true, -1
	for record, err := r.Read(); err == nil; record, err = r.Read() {
		for _, cell := range record[1:] {
			_, _ = strconv.ParseFloat(cell, 32)
		}
	}
}

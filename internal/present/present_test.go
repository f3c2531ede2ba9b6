package present

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/analysis"
)

func TestMarkdownTableKeepsNamesAsText(t *testing.T) {
	got := MarkdownTable([]string{"frame_ms", "a|b"}, [][]string{{"_[x](http://y)_\n", "@ana #12"}})
	want := "| frame_ms | a\\|b |\n|---|---|\n" + `| \_\[x\](http:&#8203;//y)\_\\n | @&#8203;ana \#&#8203;12 |` + "\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestHistogramSpansEverySideThatHasFrames(t *testing.T) {
	got := NewHistogram(nil, []analysis.Bin{{FromMS: 16, ToMS: 17, Count: 3}, {FromMS: 40, ToMS: 42, Count: 1}},
		[]analysis.Bin{{FromMS: 8, ToMS: 9, Count: 5}, {FromMS: 9, ToMS: 10, Count: 5}})
	if diff := cmp.Diff(Histogram{Frames: []float64{0, 4, 10}, LowMS: 8, HighMS: 42, Tallest: 0.75}, got); diff != "" {
		t.Error(diff)
	}
}

package telemetry_test

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/batchtest"
	"github.com/telemd/telemd/telemetry"
)

func decode(t *testing.T, body []byte, err error) *telemetry.Batch {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	b, err := telemetry.Decode(body)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestEveryFieldSurvivesEachEncoding(t *testing.T) {
	full := batchtest.Full(t)
	body, err := full.Marshal()
	batchtest.WantEqual(t, decode(t, body, err), full)
	body, err = json.Marshal(full)
	batchtest.WantEqual(t, decode(t, body, err), full)
}

func TestAppendCopiesEveryFieldAndSharesNoSlice(t *testing.T) {
	var copied telemetry.Batch
	source := batchtest.Full(t)
	copied.Append(source)
	for _, field := range batchtest.Fields(source) {
		if field.Kind() == reflect.Slice {
			field.Clear()
		}
		field.SetZero()
	}
	batchtest.WantEqual(t, &copied, batchtest.Full(t))
}

func TestAppendMatchesStatsByName(t *testing.T) {
	absent := telemetry.Absent()
	b := &telemetry.Batch{
		FirstFrame: 5, StartMS: 80, Zone: "crypt", FrameMS: []float32{16},
		Stats:  []telemetry.Stat{{Name: "a", Values: []float32{1}}, {Name: "b", Values: []float32{2}}},
		Events: []telemetry.Event{{Frame: 5, Kind: "marker"}},
	}
	b.Append(&telemetry.Batch{
		FirstFrame: 6, StartMS: 96, Zone: "stairs", Last: true, FrameMS: []float32{17, 18},
		Stats:  []telemetry.Stat{{Name: "B", Values: []float32{3, 4}}, {Name: "c", Unit: "ms", Values: []float32{5, 6}}},
		Events: []telemetry.Event{{Frame: 6, Kind: "zone", Name: "stairs"}},
	})
	batchtest.WantEqual(t, b, &telemetry.Batch{
		FirstFrame: 5, StartMS: 80, Zone: "crypt", Last: true, FrameMS: []float32{16, 17, 18},
		Stats: []telemetry.Stat{
			{Name: "a", Values: []float32{1, absent, absent}},
			{Name: "b", Values: []float32{2, 3, 4}},
			{Name: "c", Unit: "ms", Values: []float32{absent, 5, 6}},
		},
		Events: []telemetry.Event{{Frame: 5, Kind: "marker"}, {Frame: 6, Kind: "zone", Name: "stairs"}},
	})
}

func TestDigestCoversEveryFieldOfTheFrames(t *testing.T) {
	leftOut := map[string]bool{"FirstFrame": true, "Last": true, "Stats.Unit": true, "Stats.Better": true, "Stats.Parent": true}
	full := batchtest.Full(t)
	for path := range batchtest.Fields(full) {
		changed := batchtest.Full(t)
		batchtest.Fields(changed)[path].SetZero()
		want := !leftOut[path] && !strings.HasPrefix(path, "Run.")
		if got := changed.Digest() != full.Digest(); got != want {
			t.Errorf("clearing %s changes the digest: %v, want %v", path, got, want)
		}
	}
}

// Digests are stored, so a new recipe would make every stored batch look corrected when it is sent again.
func TestDigestOfAVersion1BatchIsStable(t *testing.T) {
	body, err := os.ReadFile("testdata/v1/stairs.pb")
	if got := decode(t, body, err).Digest(); got != 0x78b0777e6003abb2 {
		t.Errorf("the digest is %#x", got)
	}
}

package runs

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestTheHighestFrameThatSetsAFieldWinsInAnyOrder(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		maybe := func() string { return []string{"", "a", "b"}[random.IntN(3)] }
		want, said := telemetry.Run{ID: "r", Game: "g"}, make([]telemetry.Run, 6)
		for i := range said {
			said[i] = telemetry.Run{ID: "r", Game: "g", Build: maybe(), TargetFPS: float64(30 * random.IntN(3))}
			if key := maybe(); key != "" {
				said[i].Settings = map[string]string{key: maybe()}
			}
			want = model.Overlay(want, said[i])
		}
		var h header
		for _, i := range append(random.Perm(len(said)), random.Perm(len(said))...) {
			h, _ = h.merged(said[i], uint64(60*i))
		}
		if diff := cmp.Diff(want, h.Run); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

// A field added to telemetry.Run must be added to overlay and sameRun too.
func TestEveryFieldOfARunIsMerged(t *testing.T) {
	var fill func(v reflect.Value, name string)
	var run telemetry.Run
	check := func(name string) {
		bare := telemetry.Run{ID: run.ID, Game: run.Game}
		if got := model.Overlay(bare, run); !cmp.Equal(got, run) || model.SameRun(run, telemetry.Run{}) {
			t.Errorf("%s is not merged or not compared", name)
		}
		run = telemetry.Run{}
	}
	fill = func(v reflect.Value, name string) {
		switch v.Interface().(type) {
		case string:
			v.SetString("x")
		case float64:
			v.SetFloat(1)
		case bool:
			v.SetBool(true)
		case time.Time:
			v.Set(reflect.ValueOf(time.Unix(5, 0)))
		case map[string]string:
			v.Set(reflect.ValueOf(map[string]string{"k": "v"}))
		default:
			for i := range v.NumField() {
				fill(v.Field(i), fmt.Sprint(name, ".", v.Type().Field(i).Name))
			}
			return
		}
		check(name)
	}
	fill(reflect.ValueOf(&run).Elem(), "Run")
}

package demo_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/demo"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/sim"
	"github.com/telemd/telemd/telemetry"
)

func TestEveryGameCanBePlayedAndLiesInThePast(t *testing.T) {
	for hour := range 5 {
		now := time.Date(2026, 3, 2, hour, 59, 0, 0, time.UTC)
		ids := map[string]bool{}
		for _, game := range demo.Small(now).Games(now) {
			end := game.Run.Started.Add(time.Duration(game.Seconds) * time.Second)
			if err := game.Validate(); err != nil || ids[game.Run.ID] || end.After(now) || game.Run.BuildTime.After(game.Run.Started) {
				t.Fatalf("at %v, %s is repeated, ends at %v, or is refused: %v", now, game.Run.ID, end, err)
			}
			ids[game.Run.ID] = true
		}
	}
}

func TestResumeKeepsTheDatesAndSizeAndSendsOnlyWhatIsMissing(t *testing.T) {
	began := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	first, all := demo.Small(began).Resume(nil)
	if len(all) != 18*2*2 {
		t.Fatalf("%d nightlies are missing from an empty daemon, want them all", len(all))
	}
	var stored []model.Run
	for _, game := range all[:len(all)-1] {
		stored = append(stored, model.Run{Run: game.Run, State: model.RunEnded})
	}
	stored[3].State, stored[5].MissingFrames = model.RunLost, 40

	resumed, missing := demo.Full(began.AddDate(0, 0, 9)).Resume(stored[1:])
	var got []string
	for _, game := range missing {
		got = append(got, game.Run.ID)
	}
	if want := []string{"demo-n01-deck-1", "demo-n01-pc-2", "demo-n02-deck-2", "demo-n18-pc-2"}; resumed != first || !slices.Equal(got, want) {
		t.Fatalf("resumed %+v and lacks %v; want %+v and %v", resumed, got, first, want)
	}
}

type recorder struct {
	analysis.Recording
	batches int
	ended   bool
}

func (r *recorder) Send(b *telemetry.Batch) error {
	r.Append(b)
	r.batches, r.ended = r.batches+1, b.Last
	_, err := b.Marshal()
	return err
}

func TestANightlyTravelsInFewBatchesAndLosesNothing(t *testing.T) {
	history := demo.Full(time.Now()).History()
	game := history[len(history)-1]
	var plain, joined recorder
	if err := errors.Join(sim.Run(t.Context(), game, &plain), demo.Send(t.Context(), []sim.Options{game}, &joined)); err != nil {
		t.Fatal(err)
	}
	if joined.batches > 4 || !joined.ended || !reflect.DeepEqual(plain.Recording, joined.Recording) {
		t.Fatalf("%d batches hold %d frames, against %d in %d, or their contents differ", joined.batches, len(joined.Frame), len(plain.Frame), plain.batches)
	}
}

package history

import (
	"fmt"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestHardwareSelectsBuildsAndSeries(t *testing.T) {
	s := newStudio(t)
	s.play(0, 2, 1, game{}, like{Hardware: telemetry.Hardware{GPU: "NVIDIA GeForce RTX 3060"}})
	s.play(2, 5, 1, game{}, like{Hardware: telemetry.Hardware{GPU: "NVIDIA GeForce RTX 3060 Ti"}})
	s.play(0, 5, 1, game{}, like{Device: "deck"})
	s.play(4, 5, 1, game{}, like{Kind: telemetry.KindPlaytest, Hardware: telemetry.Hardware{GPU: "RTX 3060"}})
	s.catchUp()
	traits := model.Traits{GPU: []string{"rtx 3060"}}
	builds, err := s.Builds(t.Context(), model.BuildFilter{Traits: traits})
	s.check(err)
	series, err := s.Series(t.Context(), api.SeriesFilter{Traits: traits})
	s.check(err)
	got := fmt.Sprint(lists.Map(builds, func(b model.Build) string { return b.Build }),
		lists.Map(series, func(s api.SeriesStatus) string { return s.Device + " " + s.LastBuild.Build }))
	if want := "[n1 n0] [pc n4]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

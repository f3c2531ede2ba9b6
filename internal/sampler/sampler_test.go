package sampler

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
)

func second(n int) time.Time { return time.Date(2026, 3, 2, 12, 0, n, 0, time.UTC) }

func TestASecondIsTheMeanOfItsLooks(t *testing.T) {
	var m secondMean
	for i, flag := range []float64{1, 0, 0, 0} {
		if _, ended := m.add(second(0).Add(time.Duration(i)*lookEvery), map[string]float64{"hw/x": flag}); ended {
			t.Fatal("the second ended early")
		}
	}
	if got, ended := m.add(second(1), nil); !ended || got.Values["hw/x"] != 0.25 || !got.Time.Equal(second(0)) {
		t.Errorf("got %+v, %v", got, ended)
	}
	if got, ended := m.add(second(2), nil); ended {
		t.Errorf("a second with no values gave %+v", got)
	}
}

func TestReadingsOutlastAnOutageAndReachARunThatComesLate(t *testing.T) {
	var (
		failure error
		runs    []api.JoinedRun
		sent    []int
		joined  int
	)
	s := &Sampler{
		Note: t.Logf, Joined: func(api.JoinedRun) { joined++ },
		Send: func(_ context.Context, r api.Readings) (api.ReadingsJoined, error) {
			for _, reading := range r.Readings {
				if failure == nil {
					sent = append(sent, int(reading.Time.Sub(second(0)).Seconds()))
				}
			}
			return api.ReadingsJoined{Runs: runs}, failure
		},
	}
	step := func(n int, want ...int) {
		t.Helper()
		sent = nil
		s.keep(api.Reading{Time: second(n)})
		if err := s.flush(t.Context(), time.Now); err != nil || !slices.Equal(sent, want) {
			t.Fatalf("second %d: sent %v, %v; want %v", n, sent, err, want)
		}
	}
	failure = fmt.Errorf("%w at a wrong address", client.ErrUnreachable)
	if s.flush(t.Context(), time.Now) == nil {
		t.Error("a daemon that never answered is no error")
	}
	failure = nil
	step(0, 0)
	failure = client.ErrUnreachable
	step(1)
	failure = nil
	step(2, 1, 2)
	runs = []api.JoinedRun{{ID: "late", Started: second(1)}}
	step(3, 3, 1, 2, 3)
	step(4, 4)

	for n := range 2 * mostKept {
		s.keep(api.Reading{Time: second(5 + n)})
	}
	sent = nil
	if err := s.flush(t.Context(), time.Now); err != nil || len(sent) != mostKept || joined != 1 {
		t.Errorf("after two hours away, sent %d, %v; joined %d runs", len(sent), err, joined)
	}
	failure = api.Errorf(http.StatusUnauthorized, "no token")
	step(2*mostKept + 5)
	if s.reached = false; s.flush(t.Context(), time.Now) == nil {
		t.Error("a refusal of the first call is no error")
	}
}

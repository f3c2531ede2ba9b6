package source

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/data"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/internal/model"
)

func TestGuardKeepsFailuresToOneQuery(t *testing.T) {
	f := func(query func() (data.Frames, error), status backend.Status, want string) {
		t.Helper()
		if got := guard(query); got.Status != status || !strings.Contains(got.Error.Error(), want) {
			t.Errorf("got %d %v, want %d %q", got.Status, got.Error, status, want)
		}
	}
	f(func() (data.Frames, error) { panic("oops") }, 500, "oops")
	f(func() (data.Frames, error) { return nil, errors.New("away") }, 502, "away")
	f(func() (data.Frames, error) { return nil, model.NotFound("gone") }, 404, "gone")
	f(func() (data.Frames, error) {
		return data.Frames{data.NewFrame("", data.NewField("a", nil, []bool{true}), data.NewField("b", nil, []bool{}))}, nil
	}, 500, "different field lengths")
}

func TestChannel(t *testing.T) {
	now := time.Unix(1e9, 0)
	s := Source{uid: "x", now: func() time.Time { return now }}
	r := request{Query: panelquery.Query{Stream: true}, from: now.Add(-time.Minute), to: now, points: 600}
	run := api.RunTimeline{Run: model.Run{State: model.RunLive}, Timeline: api.Timeline{Spans: []api.Span{{LastFrame: 41}}}}
	run.Run.ID = "r-1"
	v := view{Stats: []string{"gpu/Base Pass", "é*"}, Reduce: "min", OfBudget: true}

	channel, _ := s.channel(r, run, v)
	got, err := parseFeed(strings.TrimPrefix(channel, "ds/x/"))
	if diff := cmp.Diff(feed{run: "r-1", next: 42, step: 100 * time.Millisecond, view: v}, got, cmp.AllowUnexported(feed{})); err != nil || diff != "" {
		t.Errorf("%s: %v\n%s", channel, err, diff)
	}
	run.Timeline.Started, run.Timeline.Frame = now.Add(time.Second), []uint64{7}
	if channel, _ := s.channel(r, run, v); !strings.HasPrefix(channel, "ds/x/r-1/8/") {
		t.Errorf("frames past the range's end would be skipped by %s", channel)
	}
	now = now.Add(time.Hour)
	if channel, ok := s.channel(r, run, v); ok {
		t.Errorf("a range in the past streams on %s", channel)
	}
	for _, path := range []string{"", "r-1", "r-1/42/0/max/true/true/YQ", "r-1/42/-5/max/true/true/YQ", "r-1/42/5/max/true/true/!"} {
		if _, err := parseFeed(path); err == nil {
			t.Errorf("%q is taken as a channel", path)
		}
	}
}

func TestAnAlertOutlastsAnUndecidedBuild(t *testing.T) {
	got := newestJudged([]model.Build{
		{Branch: "main"}, {Branch: "main", Verdict: api.VerdictInconclusive}, {Branch: "main", Verdict: api.VerdictRegressed},
		{Branch: "next", Verdict: api.VerdictPass}, {Branch: "main", Verdict: api.VerdictPass},
	})
	if diff := cmp.Diff([]model.Build{{Branch: "main", Verdict: api.VerdictRegressed}, {Branch: "next", Verdict: api.VerdictPass}}, got); diff != "" {
		t.Error(diff)
	}
}

package source

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/log"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/grafana/grafana-plugin-sdk-go/live"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/wait"
	"github.com/telemd/telemd/internal/model"
)

// batchPeriod is how often a game reports, so asking more often finds nothing new.
const batchPeriod = time.Second

// feed is a stream of one live run. Its channel's path holds all of it, so
// that any Grafana server of a cluster can serve it.
type feed struct {
	run string
	// next is the first frame that the query did not return, so none is missed or repeated.
	next uint64
	// step is the time that a point covers. Grafana keeps a fixed number of
	// points, so finer ones would push the chart's past out.
	step time.Duration
	view
}

const feedFormat = "%s %d %d %s %t %t %s"

func (f feed) path() string {
	stats := base64.RawURLEncoding.EncodeToString([]byte(strings.Join(f.Stats, "\n")))
	path := fmt.Sprintf(feedFormat, f.run, f.next, f.step.Milliseconds(), f.Reduce, f.OfBudget, f.Several, stats)
	return strings.ReplaceAll(path, " ", "/")
}

func parseFeed(path string) (f feed, err error) {
	var (
		stepMS  uint32
		encoded string
	)
	_, err = fmt.Sscanf(strings.ReplaceAll(path, "/", " "), feedFormat, &f.run, &f.next, &stepMS, &f.Reduce, &f.OfBudget, &f.Several, &encoded)
	stats, badStats := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || badStats != nil || stepMS == 0 {
		return feed{}, fmt.Errorf("%q is not a telemd channel; streams start from a query with Stream on", path)
	}
	f.step, f.Stats = time.Duration(stepMS)*time.Millisecond, strings.Split(string(stats), "\n")
	return f, nil
}

// channel names the stream that continues a query's answer. A range that
// ends in the past has none, nor has a path that is too long for Grafana.
func (s *Source) channel(r request, run api.RunTimeline, v view) (string, bool) {
	spans := run.Timeline.Spans
	if !r.Stream || run.Run.State != model.RunLive || len(spans) == 0 || s.now().Sub(r.to) > time.Minute {
		return "", false
	}
	step := max(r.to.Sub(r.from)/time.Duration(r.points), time.Millisecond)
	newest := spans[len(spans)-1]
	f := feed{run: run.Run.ID, next: newest.LastFrame + 1, step: step, view: v}
	// Spans come whole, so with a game's clock ahead of ours, the newest outlasts the points.
	if frames := run.Timeline.Frame; len(frames) > 0 && model.WallTime(run.Timeline.Started, newest.EndMS).After(r.to) {
		f.next = frames[len(frames)-1] + 1
	}
	channel := live.Channel{Scope: live.ScopeDatasource, Namespace: s.uid, Path: f.path()}.String()
	_, err := live.ParseChannel(channel)
	return channel, err == nil
}

// SubscribeStream admits the channels that queries name.
func (s *Source) SubscribeStream(_ context.Context, req *backend.SubscribeStreamRequest) (*backend.SubscribeStreamResponse, error) {
	status := backend.SubscribeStreamStatusOK
	if _, err := parseFeed(req.Path); err != nil {
		status = backend.SubscribeStreamStatusNotFound
	}
	return &backend.SubscribeStreamResponse{Status: status}, nil
}

// PublishStream refuses, since the data source only reads.
func (*Source) PublishStream(context.Context, *backend.PublishStreamRequest) (*backend.PublishStreamResponse, error) {
	return &backend.PublishStreamResponse{Status: backend.PublishStreamStatusPermissionDenied}, nil
}

// RunStream sends a run's new frames until it ends or nobody listens. It rides
// out a failed read, because Grafana would start again from the path's frame.
func (s *Source) RunStream(ctx context.Context, req *backend.RunStreamRequest, sender *backend.StreamSender) error {
	f, err := parseFeed(req.Path)
	if err != nil {
		return err
	}
	for reached := s.now(); ; {
		if wait.For(ctx, max(f.step, batchPeriod)) != nil {
			return nil
		}
		now := s.now()
		frame, ended, err := s.advance(ctx, &f, int(min(max(now.Sub(reached)/f.step, 1), maxPoints)))
		if err != nil {
			log.DefaultLogger.Warn("cannot read a streamed run", "run", f.run, "error", err)
			continue
		}
		if frame != nil {
			reached = now
			if err := sender.SendFrame(frame, data.IncludeAll); err != nil {
				return err
			}
		}
		if ended {
			return nil
		}
	}
}

// advance returns the feed's new frames, or nil. It reads the run's state
// first, so that the frames of an ended run are known to be its last.
func (s *Source) advance(ctx context.Context, f *feed, points int) (frame *data.Frame, ended bool, err error) {
	runs, err := get[[]model.Run](ctx, s, "/runs", model.RunFilter{ID: []string{f.run}})
	if err != nil || len(runs) == 0 {
		return nil, true, err
	}
	run := runs[0]
	timeline, err := get[api.Timeline](ctx, s, "/runs/"+run.ID+"/timeline", api.TimelineRequest{Stat: f.Stats, FromFrame: f.next, Points: points})
	if err == nil && len(timeline.TimeMS) > 0 {
		f.next = timeline.Spans[len(timeline.Spans)-1].LastFrame + 1
		times, values := s.seriesFields(run, timeline, f.view)
		frame = typed(data.FrameTypeTimeSeriesWide, append([]*data.Field{times}, values...)...)
	}
	return frame, run.State != model.RunLive, err
}

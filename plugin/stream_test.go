package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"
	"github.com/grafana/grafana-plugin-sdk-go/live"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/telemetry"
)

func testStream(t *testing.T, w fixture) {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	next := telemetry.Batch{Run: telemetry.Run{ID: "streamed", Game: "odd", Started: time.Now().Add(-10 * time.Second)}}
	send := func(last bool, frames ...float32) {
		t.Helper()
		next.FrameMS, next.Last = frames, last
		if err := errors.Join(w.admin.Sink(ctx).Send(&next), w.admin.Flush(ctx)); err != nil {
			t.Fatal(err)
		}
		next.FirstFrame = next.EndFrame()
		for _, ms := range frames {
			next.StartMS += float64(ms)
		}
	}
	send(false, 99, 11)
	const query = `{"filter": {"run": ["streamed"]}, "stream": true}`
	c := last(time.Minute)
	first := w.frames(t, c, query)[0]
	channel := must(live.ParseChannel(first.Meta.Channel))(t)
	equal(t, "the channel", channel.String(), "ds/telemd/"+channel.Path)

	equal(t, "a long path's channel", w.frames(t, c, strings.Replace(query, `"stream"`, `"stats": ["frame_ms", "`+strings.Repeat("x", 120)+`"], "stream"`, 1))[0].Meta.Channel, "")
	c.forAlert = true
	equal(t, "an alert's channel", w.frames(t, c, query)[0].Meta.Channel, "")

	for path, want := range map[string]pluginv2.SubscribeStreamResponse_Status{
		channel.Path: pluginv2.SubscribeStreamResponse_OK, "run/streamed": pluginv2.SubscribeStreamResponse_NOT_FOUND,
	} {
		equal(t, path, must(w.stream.SubscribeStream(ctx, &pluginv2.SubscribeStreamRequest{PluginContext: w.context, Path: path}))(t).Status, want)
	}
	published := must(w.stream.PublishStream(ctx, &pluginv2.PublishStreamRequest{PluginContext: w.context, Path: channel.Path}))(t)
	equal(t, "publishing", published.Status, pluginv2.PublishStreamResponse_PERMISSION_DENIED)

	// These arrive between the query and the stream's start, and must not be lost.
	send(false, 12, 80, 13)
	stream := must(w.stream.RunStream(ctx, &pluginv2.RunStreamRequest{PluginContext: w.context, Path: channel.Path}))(t)
	worstOfNext := func() float64 {
		t.Helper()
		var frame data.Frame
		if err := json.Unmarshal(must(stream.Recv())(t).Data, &frame); err != nil {
			t.Fatal(err)
		}
		equal(t, "the labels", frame.Fields[1].Labels, first.Fields[1].Labels)
		return slices.Max(cells[float64](t, &frame, "frame_ms"))
	}
	equal(t, "the first packet", worstOfNext(), 80.0)
	send(true, 14, 70)
	equal(t, "the second packet", worstOfNext(), 70.0)
	if _, err := stream.Recv(); !errors.Is(err, io.EOF) {
		t.Errorf("the stream should end with its run: %v", err)
	}
}

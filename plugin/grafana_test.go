package main

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/grafana/grafana-plugin-sdk-go/backend"
	"github.com/grafana/grafana-plugin-sdk-go/backend/grpcplugin"
	"github.com/grafana/grafana-plugin-sdk-go/data"
	"github.com/grafana/grafana-plugin-sdk-go/genproto/pluginv2"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/internal/grafana/panelquery"
	"github.com/telemd/telemd/plugin/internal/bundle"
)

// grafana calls the built plugin as a Grafana server does, for one data source.
type grafana struct {
	dir         string
	data        pluginv2.DataClient
	diagnostics pluginv2.DiagnosticsClient
	resource    pluginv2.ResourceClient
	stream      pluginv2.StreamClient
	context     *pluginv2.PluginContext
	saves       *atomic.Int64
}

func startPlugin(t *testing.T) grafana {
	t.Helper()
	dir, platform := filepath.Join(t.TempDir(), panelquery.PluginID), runtime.GOOS+"/"+runtime.GOARCH
	if err := bundle.Build(t.Context(), bundle.Options{Source: ".", Dir: dir, Version: "1.2.3", Date: time.Now(), Platforms: []string{platform}}); err != nil {
		t.Fatal(err)
	}
	process := plugin.NewClient(&plugin.ClientConfig{
		Cmd:              exec.Command(filepath.Join(dir, bundle.Executable(platform))),
		HandshakeConfig:  plugin.HandshakeConfig{MagicCookieKey: "grafana_plugin_type", MagicCookieValue: "datasource"},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		VersionedPlugins: map[int]plugin.PluginSet{2: {
			"data": &grpcplugin.DataGRPCPlugin{}, "diagnostics": &grpcplugin.DiagnosticsGRPCPlugin{},
			"resource": &grpcplugin.ResourceGRPCPlugin{}, "stream": &grpcplugin.StreamGRPCPlugin{},
		}},
		Logger: hclog.NewNullLogger(), StartTimeout: testenv.Patience,
	})
	t.Cleanup(process.Kill)
	connection := must(process.Client())(t)
	return grafana{
		dir: dir, saves: new(atomic.Int64),
		data:        must(connection.Dispense("data"))(t).(pluginv2.DataClient),
		diagnostics: must(connection.Dispense("diagnostics"))(t).(pluginv2.DiagnosticsClient),
		resource:    must(connection.Dispense("resource"))(t).(pluginv2.ResourceClient),
		stream:      must(connection.Dispense("stream"))(t).(pluginv2.StreamClient),
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// settings are a data source's, as its editor saves them.
type settings struct {
	URL            string            `json:"url"`
	JSONData       json.RawMessage   `json:"jsonData"`
	SecureJSONData map[string]string `json:"secureJsonData"`
}

// with gives another data source on the same plugin process.
func (g grafana) with(s settings) grafana {
	saved := g.saves.Add(1)
	g.context = &pluginv2.PluginContext{OrgId: 1, PluginId: panelquery.PluginID, DataSourceInstanceSettings: &pluginv2.DataSourceInstanceSettings{
		Id: saved, Uid: "telemd", Url: s.URL, JsonData: s.JSONData, DecryptedSecureJsonData: s.SecureJSONData, LastUpdatedMS: saved, //nolint:staticcheck // Grafana still sends Id, and the SDK keys instances by it.
	}}
	return g
}

func (g grafana) health(ctx context.Context) (*pluginv2.CheckHealthResponse, error) {
	return g.diagnostics.CheckHealth(ctx, &pluginv2.CheckHealthRequest{PluginContext: g.context})
}

func (g grafana) queryData(ctx context.Context, req backend.QueryDataRequest) (*backend.QueryDataResponse, error) {
	proto := backend.ToProto().QueryDataRequest(&req)
	proto.PluginContext = g.context
	response, err := g.data.QueryData(ctx, proto)
	if err != nil {
		return nil, err
	}
	return backend.FromProto().QueryDataResponse(response)
}

func (g grafana) callResource(ctx context.Context, path string, body []byte) (*pluginv2.CallResourceResponse, error) {
	call, err := g.resource.CallResource(ctx, &pluginv2.CallResourceRequest{PluginContext: g.context, Path: path, Method: "POST", Body: body})
	if err != nil {
		return nil, err
	}
	return call.Recv()
}

// chart is what Grafana says around a query.
type chart struct {
	from, to time.Time
	points   int64
	forAlert bool
}

func last(d time.Duration) chart {
	now := time.Now()
	return chart{from: now.Add(-d), to: now, points: 300}
}

// ask sends one query, which is JSON text or a value to encode.
func (g grafana) ask(t *testing.T, c chart, query any) backend.DataResponse {
	t.Helper()
	model := must(json.Marshal(query))(t)
	if text, ok := query.(string); ok {
		model = []byte(text)
	}
	req := backend.QueryDataRequest{Queries: []backend.DataQuery{{
		RefID: "A", JSON: model, TimeRange: backend.TimeRange{From: c.from, To: c.to},
		MaxDataPoints: c.points, Interval: c.to.Sub(c.from) / time.Duration(c.points),
	}}}
	if c.forAlert {
		req.Headers = map[string]string{"FromAlert": "true"}
	}
	return must(g.queryData(t.Context(), req))(t).Responses["A"]
}

func (g grafana) frames(t *testing.T, c chart, query any) data.Frames {
	t.Helper()
	response := g.ask(t, c, query)
	if response.Error != nil {
		t.Fatalf("%+v: %v", query, response.Error)
	}
	return response.Frames
}

// cells returns a column's values; a null is the zero value.
func cells[T any](t *testing.T, frame *data.Frame, name string) []T {
	t.Helper()
	field, _ := frame.FieldByName(name)
	if field == nil {
		t.Fatalf("frame %q has no field %q", frame.Name, name)
	}
	values := make([]T, field.Len())
	for i := range values {
		if value, present := field.ConcreteAt(i); present {
			values[i] = value.(T)
		}
	}
	return values
}

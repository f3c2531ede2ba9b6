package main

import (
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	esbuild "github.com/evanw/esbuild/pkg/api"
	"github.com/grafana/grafana-plugin-sdk-go/backend"

	"github.com/telemd/telemd/internal/dev/testenv"
	"github.com/telemd/telemd/plugin/internal/bundle"
)

// installLibraries runs npm ci, unless it has been run since the lock file changed.
func installLibraries(t *testing.T) {
	t.Helper()
	lock := must(os.Stat("ui/package-lock.json"))(t)
	if installed, err := os.Stat("ui/node_modules/.package-lock.json"); err == nil && !installed.ModTime().Before(lock.ModTime()) {
		return
	}
	install := exec.CommandContext(t.Context(), testenv.Need(t, "npm"), "ci", "--prefer-offline")
	install.Dir = "ui"
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("npm ci: %v\n%s", err, output)
	}
}

// startHost serves ui/host, and passes Grafana's HTTP calls to the plugin's process.
func startHost(t *testing.T, g grafana) (url string) {
	t.Helper()
	installLibraries(t)
	out := t.TempDir()
	if err := bundle.Script(esbuild.BuildOptions{
		EntryPoints: []string{"ui/host/main.tsx"}, Outdir: out, AbsWorkingDir: must(os.Getwd())(t),
		// With SystemJS's define in sight, lodash would register itself in place of exporting.
		Define: map[string]string{"define.amd": "false", "process.env.NODE_ENV": `"production"`},
		Loader: map[string]esbuild.Loader{".ttf": esbuild.LoaderEmpty},
		Alias:  map[string]string{"react-custom-scrollbars-2": "./ui/host/scrollbars.ts", "@grafana/assistant": "./ui/host/assistant.ts"},
		Plugins: []esbuild.Plugin{{Name: "router", Setup: func(build esbuild.PluginBuild) {
			// Scenes wants version 6 of the router, and @grafana/ui installs 5.
			build.OnResolve(esbuild.OnResolveOptions{Filter: "^react-router-dom$"}, func(args esbuild.OnResolveArgs) (esbuild.OnResolveResult, error) {
				if !strings.Contains(filepath.ToSlash(args.Importer), "@grafana/scenes") {
					return esbuild.OnResolveResult{}, nil
				}
				found := build.Resolve("react-router-dom-v5-compat", esbuild.ResolveOptions{ResolveDir: args.ResolveDir, Kind: args.Kind})
				return esbuild.OnResolveResult{Path: found.Path, Errors: found.Errors}, nil
			})
		}}, {Name: "lazy parts", Setup: func(build esbuild.PluginBuild) {
			// Code editors and maps are much of the bundle, and nothing here opens them.
			build.OnResolve(esbuild.OnResolveOptions{Filter: "."}, func(args esbuild.OnResolveArgs) (esbuild.OnResolveResult, error) {
				return esbuild.OnResolveResult{External: args.Kind == esbuild.ResolveJSDynamicImport}, nil
			})
		}}},
	}); err != nil {
		t.Fatal(err)
	}

	var current atomic.Pointer[grafana]
	current.Store(&g)
	mux := http.NewServeMux()
	folder := func(prefix string, files http.FileSystem) {
		mux.Handle(prefix, http.StripPrefix(prefix, http.FileServer(files)))
	}
	folder("/host/", http.Dir(out))
	folder("/plugin/", http.Dir(g.dir))
	folder("/systemjs/", http.Dir(filepath.FromSlash("ui/node_modules/systemjs/dist")))
	folder("/dashboards/", http.Dir(*dashboardFolder))
	icons := os.DirFS(filepath.FromSlash("ui/node_modules/@grafana/ui/dist/public/img/icons"))
	// Whether text fits its column depends on the font, so these are Grafana's.
	for file, weight := range map[string]string{"Inter-Regular.woff2": "400", "Inter-Medium.woff2": "500"} {
		mux.HandleFunc("/public/fonts/inter/"+file, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFile(w, r, "ui/node_modules/@fontsource/inter/files/inter-latin-"+weight+"-normal.woff2")
		})
	}
	// Other fonts and most icons come with a Grafana server, not with its libraries.
	mux.HandleFunc("/public/", func(w http.ResponseWriter, r *http.Request) {
		icon, err := fs.ReadFile(icons, strings.TrimPrefix(r.URL.Path, "/public/build/img/icons/"))
		if err != nil {
			icon = []byte(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><circle cx="12" cy="12" r="3"/></svg>`)
		}
		w.Header().Set("Content-Type", "image/svg+xml")
		_, _ = w.Write(icon)
	})
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "ui/host/index.html") })
	call := func(pattern string, serve func(ctx context.Context, g *grafana, body []byte) (int, any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			status, answer, err := serve(r.Context(), current.Load(), body)
			if err != nil {
				status, answer = http.StatusInternalServerError, map[string]string{"message": err.Error()}
			}
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(answer)
		})
	}
	call("PUT /api/datasources/uid/telemd", func(_ context.Context, g *grafana, body []byte) (int, any, error) {
		var saved settings
		err := json.Unmarshal(body, &saved)
		current.Store(new(g.with(saved)))
		return http.StatusOK, nil, err
	})
	call("GET /api/datasources/uid/telemd/health", func(ctx context.Context, g *grafana, _ []byte) (int, any, error) {
		health, err := g.health(ctx)
		return http.StatusOK, map[string]string{"status": health.GetStatus().String(), "message": health.GetMessage()}, err
	})
	call("POST /api/datasources/uid/telemd/resources/suggestions", func(ctx context.Context, g *grafana, body []byte) (int, any, error) {
		response, err := g.callResource(ctx, "suggestions", body)
		return int(response.GetCode()), json.RawMessage(response.GetBody()), err
	})
	call("POST /api/ds/query", func(ctx context.Context, g *grafana, body []byte) (int, any, error) {
		req, err := readQueries(body)
		if err != nil {
			return 0, nil, err
		}
		response, err := g.queryData(ctx, req)
		return http.StatusOK, response, err
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func readQueries(body []byte) (req backend.QueryDataRequest, err error) {
	var sent struct {
		From, To string
		Queries  []json.RawMessage
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return req, err
	}
	from, _ := strconv.ParseInt(sent.From, 10, 64)
	to, _ := strconv.ParseInt(sent.To, 10, 64)
	for _, model := range sent.Queries {
		var common struct {
			RefID                     string
			MaxDataPoints, IntervalMS int64
		}
		if err := json.Unmarshal(model, &common); err != nil {
			return req, err
		}
		req.Queries = append(req.Queries, backend.DataQuery{
			RefID: common.RefID, JSON: model, MaxDataPoints: common.MaxDataPoints, Interval: time.Duration(common.IntervalMS) * time.Millisecond,
			TimeRange: backend.TimeRange{From: time.UnixMilli(from), To: time.UnixMilli(to)},
		})
	}
	return req, nil
}

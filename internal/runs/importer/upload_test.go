package importer_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/model"
)

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

func post[Response any](t *testing.T, d *daemontest.Daemon, path string, query any, body string) (Response, error) {
	return client.Call[Response](t.Context(), d.Client, client.Request{Method: http.MethodPost, Path: path, Query: query, Body: strings.NewReader(body)})
}

func wantRefusal(t *testing.T, err error, status int, want string) {
	t.Helper()
	if wantMention(t, err, want); !client.IsStatus(err, status) {
		t.Errorf("%v does not have the status %d", err, status)
	}
}

func TestUploadsAndAttachments(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "limits: {upload_mb: 2}"))
	log := mangoHeader + mangoRows(0, 200)
	request := api.ImportRequest{Name: `..\..\keep_2026-03-02_04-05-06.csv.gz`, Build: "cl-1", SkipS: 1}
	imported, err := post[api.Imported](t, d, "/imports", request, zipped(log))
	if err != nil {
		t.Fatal(err)
	}
	attachments := "/runs/" + imported.Run + "/attachments"

	t.Run("an attachment is served as what it is, whatever it is called", func(t *testing.T) {
		for content, want := range map[string][]string{
			png + "<script>":  {"image/png", "inline; filename=x.png", png + "<script>"},
			dump + "<script>": {"text/plain; charset=utf-8", "inline; filename=x.txt", "LogRHI: Perf marker hierarchy\nLogRHI: 100.0% 9.00ms   Frame\n"},
		} {
			a, err := post[model.Attachment](t, d, attachments, api.AttachRequest{Name: "x.html", Zone: want[0]}, content)
			if err != nil {
				t.Fatal(err)
			}
			response, err := http.Get(d.URL() + "/api/v1" + attachments + "/" + a.ID)
			if err != nil {
				t.Fatal(err)
			}
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			h := response.Header.Get
			wantEqual(t, "response", []string{h("Content-Type"), h("Content-Disposition"), string(body), h("X-Content-Type-Options")}, append(want, "nosniff"))
			wantMention(t, h("Content-Security-Policy"), "sandbox")
		}
		_, err := post[model.Attachment](t, d, attachments, api.AttachRequest{Name: "x.png"}, `<svg onload="alert(1)"/>`)
		wantRefusal(t, err, http.StatusUnsupportedMediaType, "neither")
		_, err = post[model.Attachment](t, d, attachments, api.AttachRequest{}, png)
		wantRefusal(t, err, http.StatusBadRequest, "give a name")
		_, err = post[model.Attachment](t, d, "/runs/none/attachments", api.AttachRequest{Name: "x.png"}, png)
		wantRefusal(t, err, http.StatusNotFound, "no run")
	})

	t.Run("an upload becomes a run, once", func(t *testing.T) {
		run := d.WaitFinal(imported.Run)[0]
		wantEqual(t, "run", []any{run.Game, run.Build, run.Frames, run.FrameMS.Count}, []any{"keep", "cl-1", uint64(200), 137})
		request.Build = "cl-2"
		again, err := post[api.Imported](t, d, "/imports", request, log)
		wantEqual(t, "again", []any{err, again.Run, again.Known, d.WaitFinal(run.ID)[0].Build}, []any{nil, run.ID, true, "cl-2"})
	})

	t.Run("a bad upload stores nothing", func(t *testing.T) {
		large := mangoHeader + mangoRows(0, 150_000)
		for _, body := range []string{large, zipped(large)} {
			_, err := post[api.Imported](t, d, "/imports", nil, body)
			wantRefusal(t, err, http.StatusRequestEntityTooLarge, "limits.upload_mb")
		}
		_, err := post[api.Imported](t, d, "/imports", api.ImportRequest{Name: "notes.txt"}, "hello")
		wantRefusal(t, err, http.StatusBadRequest, "not a capture")
		wantEqual(t, "the message's start", strings.HasPrefix(fmt.Sprint(err), "notes.txt: "), true)
		_, err = post[api.Imported](t, d, "/imports", api.ImportRequest{Game: "my game"}, log)
		wantRefusal(t, err, http.StatusBadRequest, "run.game")

		address := strings.TrimPrefix(d.URL(), "http://")
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprintf(conn, "POST /api/v1/imports HTTP/1.1\r\nHost: %s\r\nContent-Length: 1000000\r\n\r\n%s", address, large[:200_000])
		_ = conn.(*net.TCPConn).CloseWrite()
		answer, _ := io.ReadAll(conn)
		wantMention(t, string(answer), "cut short")

		d.Send()
		wantSQL(t, d, "SELECT count() FROM runs", "[[1]]")
	})

	t.Run("attachments go with their run", func(t *testing.T) {
		listed, _ := client.Get[[]model.Attachment](t.Context(), d.Client, attachments, nil)
		if _, err := d.Client.DeleteRun(t.Context(), imported.Run); err != nil || len(listed) != 2 {
			t.Fatal(listed, err)
		}
		_, err := client.Get[any](t.Context(), d.Client, attachments+"/"+listed[0].ID, nil)
		wantRefusal(t, err, http.StatusNotFound, "no attachment")
	})
}

func TestTheSendTokenUploadsButLearnsNothingOfStoredRuns(t *testing.T) {
	d := daemontest.Start(t, func(o *daemon.Options) { o.Access.RequireTokens = true })
	log := mangoHeader + mangoRows(0, 200)
	first, err := post[api.Imported](t, d, "/imports", api.ImportRequest{Name: "a.csv", Game: "keep", Build: "cl-1"}, log)
	if err != nil {
		t.Fatal(err)
	}
	d.WaitFinal(first.Run)
	sender, _ := client.New(client.Options{URL: d.URL(), Token: d.Access.Tokens[access.Send]})
	again, err := client.Call[api.Imported](t.Context(), sender, client.Request{
		Method: http.MethodPost, Path: "/imports", Query: api.ImportRequest{Name: "a.csv", Game: "keep", Build: "cl-999"}, Body: strings.NewReader(log),
	})
	wantEqual(t, "run, known, warnings, error", []any{again.Run, again.Known, again.Warnings, err}, []any{first.Run, false, first.Warnings, nil})
}

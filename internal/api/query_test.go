package api_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func TestAQuerySurvivesTheURL(t *testing.T) {
	want := api.SummariesRequest{
		RunFilter: model.RunFilter{Build: []string{"a,b&c=d", ""}, From: time.Date(2026, 3, 2, 3, 0, 0, 5, time.UTC), Limit: 7},
		Stat:      []string{"gpu/Base Pass"},
	}
	query, err := url.ParseQuery(api.EncodeQuery(want).Encode())
	var got api.SummariesRequest
	if err != nil || api.DecodeQuery(query, &got) != nil || !cmp.Equal(want, got) {
		t.Errorf("%v: %s", err, cmp.Diff(want, got))
	}
}

func TestABadQuerySaysWhatItWanted(t *testing.T) {
	for text, want := range map[string]string{"gam=keep": "game", "limit=-1": "0 or more", "limit=x": "whole number", "from=today": "2026-03-02T03:00:00Z"} {
		query, _ := url.ParseQuery(text)
		if err := api.DecodeQuery(query, new(model.RunFilter)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

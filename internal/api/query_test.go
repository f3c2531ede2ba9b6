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
	if err != nil || api.DecodeQuery(query, &got, time.Time{}) != nil || !cmp.Equal(want, got) {
		t.Errorf("%v: %s", err, cmp.Diff(want, got))
	}
}

func TestABadQuerySaysWhatItWanted(t *testing.T) {
	for text, want := range map[string]string{"gam=keep": "game", "limit=-1": "0 or more", "limit=x": "whole number", "from=today": "2026-03-02T03:00:00Z"} {
		query, _ := url.ParseQuery(text)
		if err := api.DecodeQuery(query, new(model.RunFilter), time.Time{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAQueryTakesLengthsAndDates(t *testing.T) {
	now := time.Date(2026, 3, 9, 12, 0, 0, 0, time.UTC)
	var got model.RunFilter
	err := api.DecodeQuery(url.Values{"from": {"7d"}, "to": {"2026-03-09"}}, &got, now)
	if err != nil || !got.From.Equal(now.AddDate(0, 0, -7)) || !got.To.Equal(now.Add(-12*time.Hour)) {
		t.Errorf("from %v to %v, %v", got.From, got.To, err)
	}
}

package alert

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/telemetry"
)

func TestWhenADigestIsDue(t *testing.T) {
	wednesday := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	for schedule, want := range map[string]string{
		"weekly": "Mar 2 09:00", "Wednesday 12:00": "Mar 4 12:00", "wed 12:01": "Feb 25 12:01", "sunday 0:00": "Mar 1 00:00", "saturday": "Feb 28 09:00",
	} {
		if got := (&Route{Digest: schedule}).lastDue(wednesday).Format("Jan 2 15:04"); got != want {
			t.Errorf("%s was last due on %s, want %s", schedule, got, want)
		}
	}
}

func TestADigestIsSentOnceAWeek(t *testing.T) {
	due := time.Now().UTC().Add(time.Hour).Truncate(time.Minute)
	s := newFixture(t, Route{Type: typeWebhook, Game: []string{"keep"}, Digest: due.Format("Monday 15:04"), DigestOnly: true})
	var failure error
	s.sender.Digest = func(_ context.Context, req api.DigestRequest) (api.Digest, error) {
		return api.Digest{Game: req.Game, Since: req.Since, Until: req.Until}, failure
	}
	s.Hitch("b1")
	s.Play(telemetry.Run{Game: "other"})
	// wantWeeks checks that one digest came, of the weeks from and to after the first was due, or none.
	wantWeeks := func(weeks ...time.Duration) (message api.AlertMessage) {
		t.Helper()
		s.settle()
		var got []time.Duration
		for _, r := range s.receiver.take() {
			s.Must(json.Unmarshal(r.body, &message))
			got = append(got, message.Digest.Since.Sub(due)/week, message.Digest.Until.Sub(due)/week)
		}
		if !slices.Equal(got, weeks) {
			t.Fatalf("digests of the weeks %d came, want %d", got, weeks)
		}
		return message
	}
	wantWeeks()
	s.Wait(time.Hour)
	if first := wantWeeks(-1, 0); !strings.HasPrefix(first.Markdown, "# keep") || first.Alerts == nil {
		t.Errorf("the message is %+v", first)
	}
	// A daemon that takes the lead starts as a restarted one does, perhaps with a clock that is behind.
	s.restart()
	s.Wait(-time.Hour)
	wantWeeks()
	s.Wait(2 * time.Hour)
	wantWeeks()

	s.receiver.answer(http.StatusBadGateway)
	s.after(week)
	refused := s.receiver.take()[0].Header.Get("Webhook-Id")
	s.receiver.answer(http.StatusOK)
	s.restart()
	if again := wantWeeks(0, 1); again.ID != refused {
		t.Errorf("it was refused as %s, and came as %s", refused, again.ID)
	}

	s.Wait(3 * week)
	failure = errors.New("the store is busy")
	wantWeeks()
	failure = nil
	s.Wait(longestPause)
	wantWeeks(1, 4)
}

func TestADigestInChatStaysTextAndFits(t *testing.T) {
	name := strings.Repeat(hostileZone, 20)
	changes := slices.Repeat([]api.DigestChange{{Title: name, State: api.DigestStanding}}, 30)
	d := api.Digest{
		Game: strings.Repeat("g_", 32), Headline: name, Regressed: changes, Fixed: changes, Apart: name,
		Owners:   slices.Repeat([]api.DigestOwner{{Owner: name, Count: 1, Problems: []api.DigestProblem{{Title: name}}}}, 30),
		Trends:   slices.Repeat([]api.DigestTrend{{Name: name, BudgetMS: 16, Points: []api.DigestPoint{{}}}}, 30),
		Hardware: slices.Repeat([]api.DigestHardware{{GPU: name}}, 5), Places: slices.Repeat([]api.DigestPlace{{Zone: name}}, 5),
	}
	url := (&Service{PublicURL: "https://telemd.example"}).digestURL(d)

	embed := discordDigest(d, url)["embeds"].([]object)[0]
	all := embed["title"].(string) + embed["description"].(string)
	for _, field := range embed["fields"].([]object) {
		value := field["value"].(string)
		if all += field["name"].(string) + value; len(value) > 1024 {
			t.Errorf("a Discord field has %d bytes", len(value))
		}
	}
	if utf8.RuneCountInString(all) > 6000 || strings.Contains(all, "@everyone") || strings.Contains(all, "[click](") {
		t.Errorf("Discord gets %d characters: %s", utf8.RuneCountInString(all), all)
	}
	for _, block := range slackDigest(d, url)["blocks"].([]object) {
		if text, ok := block["text"].(object); ok {
			if words := text["text"].(string); text["type"] != "plain_text" || words == "" || len(words) > 3000 || strings.Contains(words, "<") {
				t.Errorf("Slack gets %v", text)
			}
		}
	}
}

package alert

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go"
	"pgregory.net/rapid"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/dev/testenv"
)

const hostileZone = "<!channel> <@U024BE7LH> @everyone @here <@&1> [click](https://example.com) *x* ```\n# big \u202e \"}],\\"

func try(t *testing.T, conn *nats.Conn, routes ...Route) []api.AlertTest {
	t.Helper()
	service := &Service{Config: Config{Routes: routes}, PublicURL: "https://telemd.example", NATS: conn}
	if err := service.Config.Complete(); err != nil {
		t.Fatal(err)
	}
	results, err := service.Test(t.Context(), api.AlertTestRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestWebhookIsSigned(t *testing.T) {
	in := newReceiver(t)
	for _, secret := range []string{"open sesame", secretPrefix + base64.StdEncoding.EncodeToString([]byte("open sesame"))} {
		try(t, nil, Route{Type: typeWebhook, URL: in.URL, Secret: secret})
		r := in.take()[0]
		mac := hmac.New(sha256.New, []byte("open sesame"))
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), r.body)
		if got, want := r.Header.Get("webhook-signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)); got != want {
			t.Errorf("the signature is %q, want %q", got, want)
		}
	}
}

func TestErrorsKeepTheURLSecret(t *testing.T) {
	in := newReceiver(t)
	in.answer(http.StatusNotFound)
	const path = "/services/T000/B000/hunter2"
	for _, result := range try(t, nil, Route{Type: typeSlack, URL: in.URL + path}, Route{Type: typeDiscord, URL: "http://" + testenv.FreeAddr(t) + path}) {
		if result.Error == "" || strings.Contains(result.Error, "hunter2") {
			t.Errorf("%s: the error is %q", result.Route, result.Error)
		}
	}
}

func TestNATSSubject(t *testing.T) {
	conn, err := nats.Connect(testenv.NATS(t))
	if err != nil {
		t.Fatal(err)
	}
	listener, _ := conn.SubscribeSync("telemd.alerts")
	try(t, conn, Route{Type: typeNATS})
	heard, err := listener.NextMsg(testenv.Patience)
	if err != nil {
		t.Fatal(err)
	}
	var message api.AlertMessage
	if err := json.Unmarshal(heard.Data, &message); err != nil || message.ID != heard.Header.Get(nats.MsgIdHdr) || message.Alerts[0].Reason != "test" {
		t.Errorf("heard %s with %v (%v)", heard.Data, heard.Header, err)
	}
	conn.Close()
	if try(t, conn, Route{Type: typeNATS})[0].Error == "" {
		t.Error("a message was taken as sent with NATS away")
	}
}

func hostileAlerts(t *rapid.T) []api.Alert {
	piece := rapid.OneOf(rapid.Just(hostileZone), rapid.String(), rapid.SampledFrom([]string{strings.Repeat("&", 600), strings.Repeat("🎮*", 300), "\xff"}))
	text := strings.Join(rapid.SliceOfN(piece, 0, 4).Draw(t, "text"), "")
	alerts := make([]api.Alert, rapid.IntRange(1, 12).Draw(t, "alerts"))
	for i := range alerts {
		alerts[i] = api.Alert{
			Severity: "warning", Rule: "hitch", Zone: text, Build: text, Owner: text, Title: text, Detail: text, Advice: text,
			URL: "https://telemd.example/findings/f-1",
		}
	}
	return alerts
}

func reread(t *rapid.T, payload, into any) {
	body, err := json.Marshal(payload)
	if err == nil {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestHostileTextInSlack(t *testing.T) {
	live := regexp.MustCompile(`[<>\x{202e}]|@\w|&($|[^alg])|&\w*…`)
	rapid.Check(t, func(t *rapid.T) {
		type text struct{ Type, Text string }
		var message struct {
			Text   string
			Blocks []struct {
				Text     *text
				Elements []text
			}
		}
		reread(t, slackMessage(hostileAlerts(t)), &message)
		texts := []text{{"plain_text", message.Text}}
		for _, block := range message.Blocks {
			texts = append(texts, block.Elements...)
			if block.Text != nil {
				texts = append(texts, *block.Text)
			}
		}
		for _, each := range texts {
			ours := each == text{"mrkdwn", "<https://telemd.example/findings/f-1|Open the evidence>"}
			if !ours && (each.Type != "plain_text" || each.Text == "" || len(each.Text) > 3000 || live.MatchString(each.Text)) {
				t.Fatalf("Slack would act on or refuse %q", each)
			}
		}
	})
}

func TestHostileTextInDiscord(t *testing.T) {
	escaped, live := regexp.MustCompile(`\\[[:punct:]]`), regexp.MustCompile("[\\\\<>*_~`|#:[\\]\u202e]|@\\w")
	rapid.Check(t, func(t *rapid.T) {
		var message struct {
			Embeds   []struct{ Title, Description string }
			Mentions struct{ Parse []string } `json:"allowed_mentions"`
		}
		reread(t, discordMessage(hostileAlerts(t)), &message)
		total := 0
		for _, embed := range message.Embeds {
			total += len(embed.Title) + len(embed.Description)
			theirs := embed.Title + strings.Replace(embed.Description, "[Open the evidence](https://telemd.example/findings/f-1)", "", 1)
			if utf8.RuneCountInString(embed.Title) > 256 || live.MatchString(escaped.ReplaceAllString(theirs, "")) {
				t.Fatalf("Discord would act on or refuse %q", embed)
			}
		}
		if total > 6000 || len(message.Embeds) > 10 || message.Mentions.Parse == nil || len(message.Mentions.Parse) > 0 {
			t.Fatalf("%d embeds of %d bytes, which may mention %#v", len(message.Embeds), total, message.Mentions.Parse)
		}
	})
}

func TestChatHearsOnlyNews(t *testing.T) {
	st := &state{Firing: map[string]api.Alert{"p-1": {}, "p-2": {}}}
	st.announce(Route{Type: typeSlack}, time.Now(), map[string]api.Alert{"p-1": {Status: api.AlertResolved, Reason: reasonQuiet}})
	st.announce(Route{Type: typeSlack}, time.Now(), map[string]api.Alert{"p-2": {Status: api.AlertResolved, Reason: reasonWithdrawn, Title: "Hitch"}})
	if len(st.Firing) != 0 || len(st.Outbox) != 1 {
		t.Fatalf("%d alerts fire and %d messages wait, want 0 and 1", len(st.Firing), len(st.Outbox))
	}
	if shown, _ := cards(st.Outbox[0].Alerts, nil); shown[0].headline != "RESOLVED: Hitch" || !strings.HasPrefix(shown[0].detail, "Withdrawn") {
		t.Errorf("the message says %+v", shown)
	}
}

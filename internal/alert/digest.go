package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present/report"
)

const (
	week = 7 * 24 * time.Hour
	// A chat message spells out digestItems of each section. With these sizes, its six keep within Discord's 6,000 characters.
	digestItems     = 4
	digestLineBytes = 190
)

// parseWeekly reads "monday 09:00", "monday" or "weekly" as the time since a Sunday's midnight.
func parseWeekly(text string) (sinceSunday time.Duration, ok bool) {
	name, at, _ := strings.Cut(strings.TrimSpace(text), " ")
	clock, err := time.Parse("15:04", cmp.Or(strings.TrimSpace(at), "09:00"))
	if strings.EqualFold(name, "weekly") {
		name = time.Monday.String()
	}
	for day := time.Sunday; day <= time.Saturday && err == nil; day++ {
		if strings.EqualFold(name, day.String()) || strings.EqualFold(name, day.String()[:3]) {
			return time.Duration(24*int(day)+clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute, true
		}
	}
	return 0, false
}

// lastDue is the latest time, up to now, at which the route's digest fell due.
func (r *Route) lastDue(now time.Time) time.Time {
	sinceSunday, _ := parseWeekly(r.Digest)
	now = now.UTC()
	due := time.Date(now.Year(), now.Month(), now.Day()-int(now.Weekday()), 0, 0, 0, 0, time.UTC).Add(sinceSunday)
	if due.After(now) {
		return due.Add(-week)
	}
	return due
}

// queueDigests puts a digest that is due in the outbox. Both that and the week's
// mark are in the route's one state, so no restart or other daemon can queue it again.
func (r *routeSender) queueDigests(ctx context.Context, now time.Time) {
	st := r.state
	if r.route.Digest == "" || st.DigestedUntil.IsZero() {
		// The first comes on the next such day, and not when the route is set up.
		var mark time.Time
		if r.route.Digest != "" {
			mark = now
		}
		st.DigestedUntil, r.unsaved = mark, r.unsaved || !mark.Equal(st.DigestedUntil)
		return
	}
	due := r.route.lastDue(now)
	if !due.After(st.DigestedUntil) || now.Before(r.digestRetry) {
		return
	}
	// One digest covers all the weeks that the daemon was away for.
	since := slices.MinFunc([]time.Time{st.DigestedUntil, due.Add(-week)}, time.Time.Compare)
	messages, err := r.digestMessages(ctx, r.route, since, due, now)
	if err != nil {
		// Alerts must not wait for it.
		r.Log.Warn("cannot make the digest; will try again", "route", r.route.Name, "error", err)
		r.digestRetry = now.Add(longestPause)
		return
	}
	st.Outbox, st.DigestedUntil, r.unsaved = append(st.Outbox, messages...), due, true
}

// digestMessages makes one for each of the route's games that has runs or, if it names none, for each that was played in the period.
func (s *Service) digestMessages(ctx context.Context, route Route, since, until, now time.Time) (messages []api.AlertMessage, err error) {
	played := model.RunFilter{Game: route.Game}
	if len(route.Game) == 0 {
		played.From, played.To = since, until
	}
	games, err := s.Store.Distinct(ctx, "game", played)
	if err != nil {
		return nil, err
	}
	for _, game := range games {
		d, err := s.Digest(ctx, api.DigestRequest{Game: game, Since: since, Until: until})
		if err != nil {
			return nil, err
		}
		message := newMessage(route.Name, now, []api.Alert{})
		// Two daemons that each believe they lead give it the same id.
		message.ID = "m-" + digest.Of(route.Name, game, until.Format(time.RFC3339Nano))
		message.Digest, message.Markdown = &d, report.DigestMarkdown(d, s.PublicURL)
		messages = append(messages, message)
	}
	return messages, nil
}

func (s *Service) testDigest(ctx context.Context, route Route, now time.Time) error {
	messages, err := s.digestMessages(ctx, route, now.Add(-week), now, now)
	if err == nil && len(messages) == 0 {
		return errors.New("none of its games was played in the last week, so there is no digest to send")
	}
	for _, message := range messages {
		err = errors.Join(err, s.send(ctx, route, message, now))
	}
	return err
}

func (s *Service) digestURL(d api.Digest) string {
	return strings.TrimRight(s.PublicURL, "/") + report.DigestPath(d)
}

// digestText is a section's first lines, escaped for one chat service.
func digestText(section report.DigestSection, escape func(rune) string) string {
	var lines []string
	if section.Lead != "" {
		lines = append(lines, fit(section.Lead, digestLineBytes, escape))
	}
	if section.Gist != nil {
		section.Items = section.Gist
	}
	shown := min(len(section.Items), digestItems-len(lines))
	for _, item := range section.Items[:shown] {
		lines = append(lines, "• "+fit(item.Label+": "+item.Text, digestLineBytes, escape))
	}
	if rest := len(section.Items) - shown; rest > 0 {
		lines = append(lines, fmt.Sprintf("And %d more.", rest))
	}
	return strings.Join(lines, "\n")
}

const digestLinkText = "Open the whole digest"

func slackDigest(d api.Digest, url string) object {
	title := fit(report.DigestTitle(d), headlineBytes, escapeSlack)
	blocks := []object{{"type": "section", "text": slackPlain(title + "\n" + fit(d.Headline, detailBytes, escapeSlack))}}
	for _, section := range report.DigestSections(d) {
		blocks = append(blocks,
			object{"type": "header", "text": slackPlain(section.Title)},
			object{"type": "section", "text": slackPlain(digestText(section, escapeSlack))})
	}
	link := object{"type": "mrkdwn", "text": "<" + strings.ReplaceAll(url, "&", "&amp;") + "|" + digestLinkText + ">", "verbatim": true}
	return slackBlocks(title, append(blocks, object{"type": "context", "elements": []object{link}}))
}

func discordDigest(d api.Digest, url string) object {
	var fields []object
	for _, section := range report.DigestSections(d) {
		fields = append(fields, object{"name": section.Title, "value": digestText(section, escapeDiscord)})
	}
	return discordEmbeds("", []object{{
		"title":       fit(report.DigestTitle(d), headlineBytes, escapeDiscord),
		"description": fmt.Sprintf("%s\n[%s](%s)", fit(d.Headline, digestLineBytes, escapeDiscord), digestLinkText, url),
		"fields":      fields,
	}})
}

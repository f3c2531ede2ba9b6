package alert

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

const (
	// chatAlerts is how many alerts a chat message spells out. With the sizes
	// below, it keeps within Discord's 6,000 characters and Slack's 3,000 a block.
	chatAlerts    = 5
	headlineBytes = 256
	detailBytes   = 450
	contextBytes  = 200

	// zeroWidthSpace after an @ keeps it from naming anyone.
	zeroWidthSpace = "\u200b"
	linkText       = "Open the evidence"
)

var resolutions = map[string]string{
	reasonWithdrawn:    "Withdrawn: the final analysis did not find it again.",
	reasonRecovered:    "Later builds are back to normal.",
	api.TriageFixed:    "Marked as fixed.",
	api.TriageExpected: "Marked as expected.",
}

// card is an alert in words, escaped for one chat service.
type card struct{ headline, detail, context, url string }

func cards(alerts []api.Alert, escape func(rune) string) (shown []card, more string) {
	for _, a := range alerts[:min(len(alerts), chatAlerts)] {
		label, detail := a.Severity, strings.TrimSpace(a.Detail+" "+a.Advice)
		switch {
		case a.Status == api.AlertResolved:
			label, detail = a.Status, resolutions[a.Reason]
		case a.Reason == reasonWorse:
			label = "now " + label
		case a.Reason == reasonReopened:
			label += ", reopened"
		}
		shown = append(shown, card{
			headline: fit(strings.ToUpper(label)+": "+a.Title, headlineBytes, escape),
			detail:   fit(detail, detailBytes, escape),
			context:  fit(contextLine(a), contextBytes, escape),
			url:      a.URL,
		})
	}
	if rest := len(alerts) - len(shown); rest > 0 {
		more = fmt.Sprintf("And %d more, on the findings page.", rest)
	}
	return shown, more
}

func contextLine(a api.Alert) string {
	var parts []string
	if a.Runs > 1 {
		parts = append(parts, fmt.Sprintf("%d runs", a.Runs))
	}
	for _, part := range [][2]string{
		{"", a.Rule}, {"", a.Game}, {"build ", a.Build}, {"", a.Device}, {"owner ", a.Owner},
		{"causes ", strings.Join(a.Symptoms, ", ")}, {"", cmp.Or(strings.Join(a.Zones, ", "), a.Zone)},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, " · ")
}

type object = map[string]any

// slackPlain is for all users' text, since Slack does not format it.
func slackPlain(text string) object {
	return object{"type": "plain_text", "text": text, "emoji": false}
}

func slackMessage(alerts []api.Alert) object {
	shown, more := cards(alerts, escapeSlack)
	var blocks []object
	for _, c := range shown {
		link := object{"type": "mrkdwn", "text": "<" + c.url + "|" + linkText + ">", "verbatim": true}
		blocks = append(blocks,
			object{"type": "section", "text": slackPlain(strings.TrimSpace(c.headline + "\n" + c.detail))},
			object{"type": "context", "elements": []object{link, slackPlain(c.context)}})
	}
	if more != "" {
		blocks = append(blocks, object{"type": "section", "text": slackPlain(more)})
	}
	return slackBlocks(shown[0].headline, blocks)
}

func slackBlocks(notice string, blocks []object) object {
	return object{"text": notice, "blocks": blocks, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
}

func escapeSlack(r rune) string {
	switch r {
	case '&':
		return "&amp;"
	case '<':
		return "&lt;"
	case '>':
		return "&gt;"
	}
	return breakMentions(r)
}

func discordMessage(alerts []api.Alert) object {
	colours := map[string]int{analysis.SeverityInfo: 0x3b82f6, analysis.SeverityWarning: 0xf59e0b, analysis.SeverityCritical: 0xdc2626}
	const resolvedColour = 0x16a34a
	shown, more := cards(alerts, escapeDiscord)
	embeds := make([]object, len(shown))
	for i, c := range shown {
		colour := colours[alerts[i].Severity]
		if alerts[i].Status == api.AlertResolved {
			colour = resolvedColour
		}
		description := strings.TrimSpace(fmt.Sprintf("%s\n[%s](%s) · %s", c.detail, linkText, c.url, c.context))
		embeds[i] = object{"title": c.headline, "description": description, "color": colour}
	}
	return discordEmbeds(more, embeds)
}

func discordEmbeds(content string, embeds []object) object {
	return object{"content": content, "embeds": embeds, "allowed_mentions": object{"parse": []string{}}}
}

func escapeDiscord(r rune) string {
	if strings.ContainsRune("\\*_~`|<>#-[]():", r) {
		return `\` + string(r)
	}
	return breakMentions(r)
}

// fit makes one line of at most limit bytes, after escaping, and never cuts an escape in two.
func fit(text string, limit int, escape func(rune) string) string {
	const ellipsis = "…"
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || plaintext.IsControl(r) })
	var line strings.Builder
	for _, r := range strings.Join(words, " ") {
		piece := string(r)
		if escape != nil {
			piece = escape(r)
		}
		if line.Len()+len(piece)+len(ellipsis) > limit {
			return line.String() + ellipsis
		}
		line.WriteString(piece)
	}
	return line.String()
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/present"
)

const noOwner = "no owner"

// DigestSection is one part of a digest in plain words, for Markdown and for chat.
type DigestSection struct {
	Title string
	// Lead comes before the items, and says so if there are none.
	Lead  string
	Items []DigestItem
	// Gist, if set, stands for the items where there is room for few.
	Gist []DigestItem
}

// DigestItem is one line. Label comes before Text, and Path is its evidence on the daemon.
type DigestItem struct{ Label, Text, Path string }

// DigestTitle names the game and the period.
func DigestTitle(d api.Digest) string {
	const layout = "Jan 2, 2006 15:04"
	return fmt.Sprintf("%s, %s to %s UTC", digestSubject(d), d.Since.UTC().Format(layout), d.Until.UTC().Format(layout))
}

// digestSubject names the game, and the traits that the digest keeps to.
func digestSubject(d api.Digest) string {
	var terms []string
	for key, values := range api.EncodeQuery(d.Traits) {
		for _, value := range values {
			terms = append(terms, key+" "+value)
		}
	}
	if len(terms) == 0 {
		return d.Game
	}
	slices.Sort(terms)
	return d.Game + " with " + strings.Join(terms, ", ")
}

// DigestPath is the digest's page on the daemon.
func DigestPath(d api.Digest) string {
	return "/digest?" + api.EncodeQuery(api.DigestRequest{
		Game: d.Game, Since: d.Since.Truncate(time.Second), Until: d.Until.Truncate(time.Second), Traits: d.Traits,
	}).Encode()
}

// DigestSections words a digest.
func DigestSections(d api.Digest) []DigestSection {
	section := func(title, lead, none string, items []DigestItem) DigestSection {
		if len(items) == 0 {
			lead = cmp.Or(lead, none)
		}
		return DigestSection{Title: title, Lead: lead, Items: items}
	}
	owners := section("Standing problems by owner", "", "None.", ownerItems(d.Owners))
	for _, o := range d.Owners {
		owners.Gist = append(owners.Gist, DigestItem{Label: cmp.Or(o.Owner, noOwner), Text: fmt.Sprintf("%d, led by: %s", o.Count, o.Problems[0].Title)})
	}
	return []DigestSection{
		section("Regressed", d.Doubt, "No regression was found in this period.", lists.Map(d.Regressed, changeItem)),
		section("Fixed", "", "Nothing was fixed in this period.", lists.Map(d.Fixed, changeItem)),
		owners,
		section("Trend against budget", "", "No runs to follow.", lists.Map(d.Trends, trendItem)),
		section("Worst hardware", d.Apart, "No run names its GPU.", lists.Map(d.Hardware, func(h api.DigestHardware) DigestItem {
			return DigestItem{Label: h.GPU, Text: strings.Join(append([]string{figuresText(h.DigestFigures)}, lists.Optional(h.Doubt)...), "; ")}
		})),
		section("Worst places", "", "No runs to rank.", lists.Map(d.Places, placeItem)),
	}
}

func changeItem(c api.DigestChange) DigestItem {
	item := DigestItem{Label: c.State, Text: c.Title, Path: "/findings/" + c.Finding}
	if c.FixedIn != "" {
		item.Label += " in " + c.FixedIn
	}
	if len(c.Elsewhere) > 0 {
		item.Text += "; also " + strings.Join(c.Elsewhere, ", ")
	}
	if c.Owner != "" {
		item.Text += "; owner " + c.Owner
	}
	return item
}

func ownerItems(owners []api.DigestOwner) (items []DigestItem) {
	for _, owner := range owners {
		name := cmp.Or(owner.Owner, noOwner)
		for _, p := range owner.Problems {
			seen := "since " + p.FirstSeen.UTC().Format("Jan 2")
			if p.Runs > 0 {
				seen = plaintext.Counted(p.Runs, "run") + " " + seen
			}
			facts := append(lists.Optional(p.Device), p.Severity, seen)
			items = append(items, DigestItem{name, p.Title + " (" + strings.Join(facts, ", ") + ")", "/findings/" + p.Finding})
		}
		if more := owner.Count - len(owner.Problems); more > 0 {
			items = append(items, DigestItem{Label: name, Text: fmt.Sprintf("and %d more", more)})
		}
	}
	return items
}

func trendItem(t api.DigestTrend) DigestItem {
	form, earlier := "p95 %.1f ms at %s", ", from %.1f at %s"
	if t.Runs > 0 {
		form, earlier = "median p95 %.1f ms over %s", ", from %.1f over %s, when the machines may have differed"
	}
	text := fmt.Sprintf(form, t.Last().P95MS, t.Last().Label)
	if len(t.Points) > 1 {
		text += fmt.Sprintf(earlier, t.First().P95MS, t.First().Label)
	}
	text += fmt.Sprintf("; %.0f%% of the %.1f ms budget", 100*t.Last().P95MS/t.BudgetMS, t.BudgetMS)
	if t.Runs > 0 {
		text += fmt.Sprintf("; %d of %s slow", t.SlowRuns, plaintext.Counted(t.Runs, "run"))
	}
	if t.Over {
		text = "over budget, " + text
	}
	return DigestItem{Label: t.Name, Text: text}
}

func figuresText(f api.DigestFigures) string {
	return fmt.Sprintf("%d of %s slow; median p95 %.1f ms against %.1f", f.SlowRuns, plaintext.Counted(f.Runs, "run"), f.P95MS, f.BudgetMS)
}

func placeItem(p api.DigestPlace) DigestItem {
	item := DigestItem{Label: cmp.Or(p.Zone, "whole run"), Text: figuresText(p.DigestFigures), Path: "/runs/" + p.Run}
	if where := append(lists.Optional(p.Device), lists.Optional(p.Scenario)...); len(where) > 0 {
		item.Label += " on " + strings.Join(where, " / ")
	}
	if spot := p.Spot; spot != nil {
		item.Text += fmt.Sprintf("; worst near x %.8g, y %.8g", spot.X, spot.Y)
		item.Path = fmt.Sprintf("/runs/%s?frame=%d", spot.Run, spot.Frame)
	}
	return item
}

// DigestMarkdown writes a digest, with links to the daemon at server.
func DigestMarkdown(d api.Digest, server string) string {
	escape, server := present.EscapeMarkdown, strings.TrimRight(server, "/")
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\n%s [Its page](%s)\n", escape(DigestTitle(d)), escape(d.Headline), server+DigestPath(d))
	for _, section := range DigestSections(d) {
		fmt.Fprintf(&out, "\n## %s\n", section.Title)
		if section.Lead != "" {
			fmt.Fprintf(&out, "\n%s\n", escape(section.Lead))
		}
		if len(section.Items) > 0 {
			out.WriteByte('\n')
		}
		for _, item := range section.Items {
			fmt.Fprintf(&out, "- **%s:** %s", escape(item.Label), escape(item.Text))
			if item.Path != "" {
				fmt.Fprintf(&out, " ([evidence](%s))", server+item.Path)
			}
			out.WriteByte('\n')
		}
	}
	return out.String()
}

package tune

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
)

// WriteText writes the answer, and the trade-off between the metric and each limit, the cheapest candidate first.
func (o Outcome) WriteText(out io.Writer) error {
	header := slices.Concat(o.Keys, []string{"RUNS", o.Metric.String(), "95%"})
	for _, limit := range o.Limits {
		header = append(header, limit.Text())
	}
	tried := slices.Clone(o.Tried)
	slices.SortStableFunc(tried, model.CheapestFirst)
	rows := make([][]string, len(tried))
	for i, result := range tried {
		rows[i] = o.row(result)
	}
	var text strings.Builder
	text.WriteString(plaintext.Line(o.Headline) + "\n\n")
	if err := plaintext.Table(&text, append(header, "STANDING"), rows); err != nil {
		return err
	}
	if notes := slices.Concat(o.tradeOffs(), o.Notes); len(notes) > 0 {
		text.WriteByte('\n')
		for _, note := range notes {
			text.WriteString(plaintext.Line(note) + "\n")
		}
	}
	if o.Best != nil {
		text.WriteString("\nSettings to paste:\n")
		for _, key := range o.Keys {
			text.WriteString(plaintext.Line(key+"="+o.Best[key]) + "\n")
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (o Outcome) row(result model.TuneResult) (cells []string) {
	for _, key := range o.Keys {
		cells = append(cells, result.Settings[key])
	}
	cells = append(cells, strconv.Itoa(result.Runs))
	if result.Runs == 0 {
		return slices.Concat(cells, slices.Repeat([]string{"-"}, 2+len(o.Limits)), []string{result.Standing})
	}
	margin := "-"
	if result.Margin > 0 {
		margin = "±" + plaintext.Precise(result.Margin)
	}
	cells = append(cells, plaintext.Precise(result.Value), margin)
	for i, limit := range o.Limits {
		figure := plaintext.Precise(result.Limits[i])
		if !limit.Holds(result.Limits[i]) {
			figure += " (!)"
		}
		cells = append(cells, figure)
	}
	return append(cells, result.Standing)
}

// tradeOffs says, for each limit, what the least loosening of it would buy.
func (o Outcome) tradeOffs() (lines []string) {
	at := slices.IndexFunc(o.Tried, func(result model.TuneResult) bool { return result.Standing == model.StandingBest })
	if at < 0 {
		return nil
	}
	best := o.Tried[at]
	for i, limit := range o.Limits {
		for _, other := range o.Frontier(i) {
			if !limit.Holds(other.Limits[i]) && other.Value < best.Value {
				lines = append(lines, fmt.Sprintf("With %s at %s, %s would cost %s.", limit.Metric, plaintext.Precise(other.Limits[i]), other.Name, o.saving(best, other)))
				break
			}
		}
	}
	return lines
}

func (o Outcome) saving(best, other model.TuneResult) string {
	text := strings.TrimSpace(plaintext.Precise(best.Value-other.Value)+" "+strings.TrimSuffix(o.Unit, "count")) + " less"
	if best.Value > 0 {
		text += fmt.Sprintf(" (%.1f%%)", 100*(1-other.Value/best.Value))
	}
	if best.Value-other.Value < math.Hypot(best.Margin, other.Margin) {
		text += ", which is within the noise"
	}
	return text
}

package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/plaintext"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/present"
)

// The size of a chart, and the margins of its plot.
const (
	chartWidth, chartHeight = 520, 200
	plotLeft, plotRight     = 52, chartWidth - 12
	plotTop, plotBottom     = 22, chartHeight - 24
)

// chart is the shapes of an SVG image. The page's template escapes its text.
type chart struct {
	Title         string
	Width, Height float64
	Paths         []path
	Dots          []dot
	Labels        []label
}

type path struct{ Class, D string }

type dot struct {
	Class, Title string
	X, Y, R      float64
}

type label struct {
	Class, Text string
	X, Y        float64
}

// scale maps the values from low to high onto the places from one to another.
func scale(low, high, from, to float64) func(float64) float64 {
	return func(value float64) float64 {
		if high <= low {
			return (from + to) / 2
		}
		return math.Round(10*(from+(value-low)/(high-low)*(to-from))) / 10
	}
}

func (c *chart) draw(class, format string, args ...any) {
	c.Paths = append(c.Paths, path{class, fmt.Sprintf(format, args...)})
}

func (c *chart) write(class string, x, y float64, text string) {
	longest := 38
	if class == "title" {
		longest = 54
	}
	// Both ends of a name tell it from its neighbours.
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest/2-1]) + "…" + string(runes[len(runes)-longest/2:])
	}
	c.Labels = append(c.Labels, label{class, text, x, y})
}

// trendChart shows a shift's figure over its builds, with each run, the level and the noise band.
func trendChart(s model.Shift) *chart {
	points := s.History
	if len(points) < 2 {
		return nil
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range points {
		low, high = min(low, p.Low, p.Value), max(high, p.High, p.Value)
	}
	// Outliers are pinned to the edge, so that they do not flatten the rest.
	low, high = low-(high-low)/10, high+(high-low)/5
	c := &chart{Title: strings.TrimSpace(s.Metric+" "+s.MeasuredIn) + " by build", Width: chartWidth, Height: chartHeight}
	x, y := scale(-0.5, float64(len(points))-0.5, plotLeft, plotRight), scale(low, high, plotBottom, plotTop)
	for _, value := range []float64{low, (low + high) / 2, high} {
		c.draw("grid", "M%d %vH%d", plotLeft, y(value), plotRight)
		c.write("end", plotLeft-6, y(value)+4, plaintext.Precise(value))
	}
	var band, level strings.Builder
	for i, p := range points {
		at := float64(i)
		fmt.Fprintf(&band, "M%v %vH%vV%vH%[1]vZ", x(at-0.5), y(p.High), x(at+0.5), y(p.Low))
		fmt.Fprintf(&level, "M%v %vH%v", x(at-0.5), y(p.Level), x(at+0.5))
		for _, value := range p.Values {
			c.Dots = append(c.Dots, dot{"run", p.Build + ": one run, " + s.Amount(value), x(at), y(min(max(value, low), high)), 1.6})
		}
		c.Dots = append(c.Dots, dot{"build", p.Text() + ": " + s.Amount(p.Value), x(at), y(p.Value), 3})
		if s.FirstBad != nil && p.Build == s.FirstBad.Build {
			c.draw("mark", "M%v %dV%d", x(at-0.5), plotTop, plotBottom)
		}
	}
	c.draw("band", "%s", band.String())
	c.draw("level", "%s", level.String())
	c.write("title", plotLeft, 12, c.Title)
	c.write("", plotLeft, chartHeight-6, points[0].Build)
	c.write("end", plotRight, chartHeight-6, points[len(points)-1].Build)
	return c
}

// causeChart is a waterfall of the added milliseconds.
func causeChart(s model.Shift) *chart {
	causes := s.Causes
	if len(causes) == 0 {
		return nil
	}
	const rowHeight, barsLeft, barsRight = 22, 240, chartWidth - 64
	steps, low, high := present.Waterfall(causes, s.UnexplainedMS, present.ShiftRest(s))
	c := &chart{Title: fmt.Sprintf("Where %+.2f ms went", steps[len(steps)-1].To), Width: chartWidth, Height: float64(plotTop + rowHeight*len(steps) + 4)}
	x := scale(low, high, barsLeft, barsRight)
	c.write("title", barsLeft, 12, c.Title)
	for i, step := range steps {
		class, top := "worse", float64(plotTop+rowHeight*i)
		if i >= len(causes) {
			class = "rest"
		} else if step.MS < 0 {
			class = "better"
		}
		from, to := x(min(step.From, step.To)), x(max(step.From, step.To))
		c.draw(class, "M%v %vH%vv16H%[1]vZ", from, top, max(to, from+1))
		c.write("end", barsLeft-8, top+12, api.CauseLabel(step.Cause))
		c.write("end", chartWidth-2, top+12, fmt.Sprintf("%+.2f ms", step.MS))
	}
	return c
}

// histogramChart overlays the two sides' frame times, each as shares of its own frames.
func histogramChart(s api.SeriesVerdict) *chart {
	sides := [][]analysis.Bin{common(s.Before.Histogram), common(s.After.Histogram)}
	if len(sides[0]) == 0 || len(sides[1]) == 0 {
		return nil
	}
	h := present.NewHistogram(sides...)
	low, high, tallest := h.LowMS, h.HighMS, h.Tallest
	c := &chart{Title: s.Series.Name + ": frame times", Width: chartWidth, Height: chartHeight}
	x, y := scale(low, high, plotLeft, plotRight), scale(0, tallest, plotBottom, plotTop)
	for i, class := range []string{"before", "after"} {
		var bars strings.Builder
		for _, bin := range sides[i] {
			fmt.Fprintf(&bars, "M%v %dV%vH%vV%[2]dZ", x(bin.FromMS), plotBottom, y(float64(bin.Count)/h.Frames[i]), x(bin.ToMS))
		}
		c.draw(class, "%s", bars.String())
		c.write("end key-"+class, float64(plotRight-50*(1-i)), 12, class)
	}
	c.draw("grid", "M%d %dH%d", plotLeft, plotBottom, plotRight)
	c.write("title", plotLeft, 12, c.Title)
	c.write("end", plotLeft-6, plotTop+8, fmt.Sprintf("%.0f%%", 100*tallest))
	c.write("", plotLeft, chartHeight-6, plaintext.Precise(low)+" ms")
	c.write("middle", x((low+high)/2), chartHeight-6, plaintext.Precise((low+high)/2))
	c.write("end", plotRight, chartHeight-6, plaintext.Precise(high)+" ms (99.5% of frames)")
	return c
}

// common leaves out the slowest half percent of frames, as one hitch would squeeze all the rest.
func common(bins []analysis.Bin) []analysis.Bin {
	left := 0.995 * present.Frames(bins)
	for i, bin := range bins {
		left -= float64(bin.Count)
		if left <= 0 {
			return bins[:i+1]
		}
	}
	return bins
}

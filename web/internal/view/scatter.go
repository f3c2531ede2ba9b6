package view

import (
	"math"
	"slices"
	"strconv"
	"unicode/utf8"
)

// scatterHeight is that of the area within the axes, in pixels; the template's axis sits at it.
const scatterHeight = 200

// Scatter is marks on two linear axes. As in the other figures, places across
// are percentages, so it fits any width.
type Scatter struct {
	Title, XTitle string
	XTicks        []Tick
	YTicks        []Level
	Columns       []Column
	Lines         []Line
	Dots          []Dot
	Labels        []Label

	x, y axis
}

// Level is a label on the upright axis.
type Level struct {
	Y     float64
	Label string
}

// Column is an upright bar, or a shaded area.
type Column struct {
	Bar
	Y, Height   float64
	Title, Link string
}

// Line is a straight stroke.
type Line struct {
	X1, X2 string
	Y1, Y2 float64
	Class  string
}

// Dot is one measurement.
type Dot struct {
	X                  string
	Y                  float64
	Class, Title, Link string
}

// Label is text beside a mark.
type Label struct {
	X            string
	Y            float64
	Text, Anchor string
	from, to     float64
}

type axis struct{ low, high float64 }

// axisOver spans some values, with room at both ends.
func axisOver(values ...float64) axis {
	const room = 0.08
	if len(values) == 0 {
		return axis{0, 1}
	}
	low, high := slices.Min(values), slices.Max(values)
	pad := room * (high - low)
	if pad <= 1e-9*math.Abs(high) {
		pad = max(room*math.Abs(high), room)
	}
	return axis{low - pad, high + pad}
}

// axisOfPlaces has a place for each of count things, at 0, 1 and so on.
func axisOfPlaces(count int) axis { return axis{-0.5, float64(max(count, 1)) - 0.5} }

// share is where a value lies along the axis; one beyond it is put at its end.
func (a axis) share(value float64) float64 { return min(max((value-a.low)/(a.high-a.low), 0), 1) }

// roundValues returns up to seven round numbers within the axis, with their labels.
func (a axis) roundValues() (values []float64, labels []string) {
	const most = 7
	least := (a.high - a.low) / most
	power := math.Pow(10, math.Floor(math.Log10(least)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= least {
			step = factor * power
		}
	}
	for i := range most + 1 {
		// Adding 0 turns -0 into 0.
		if value := (math.Ceil(a.low/step)+float64(i))*step + 0; value <= a.high {
			values, labels = append(values, value), append(labels, strconv.FormatFloat(value, 'g', 6, 32))
		}
	}
	return values, labels
}

func newScatter(title, xTitle string, x, y axis) *Scatter {
	s := &Scatter{Title: title, XTitle: xTitle, x: x, y: y}
	values, labels := y.roundValues()
	for i, value := range values {
		s.YTicks = append(s.YTicks, Level{s.down(value), labels[i]})
	}
	return s
}

func (s *Scatter) across(x float64) string { return percent(s.x.share(x)) }
func (s *Scatter) down(y float64) float64  { return math.Round(10*scatterHeight*(1-s.y.share(y))) / 10 }

// tickValues labels the level axis with round numbers.
func (s *Scatter) tickValues() {
	values, labels := s.x.roundValues()
	for i, value := range values {
		s.XTicks = append(s.XTicks, Tick{s.across(value), labels[i]})
	}
}

// letterShare is a letter's width as a share of the figure's, on a phone.
const letterShare = 1.0 / 44

// tickPlaces labels an axisOfPlaces with as many of its names as fit.
func (s *Scatter) tickPlaces(names []string) {
	longest := 0
	for _, name := range names {
		longest = max(longest, utf8.RuneCountInString(name))
	}
	every := int(math.Ceil(float64(len(names)*(longest+1)) * letterShare))
	for i := every / 2; i < len(names); i += every {
		s.XTicks = append(s.XTicks, Tick{s.across(float64(i)), names[i]})
	}
}

func (s *Scatter) dot(x, y float64, class, title, link string) {
	s.Dots = append(s.Dots, Dot{s.across(x), s.down(y), class, title, link})
}

func (s *Scatter) line(x1, y1, x2, y2 float64, class string) {
	s.Lines = append(s.Lines, Line{s.across(x1), s.across(x2), s.down(y1), s.down(y2), class})
}

func (s *Scatter) column(x1, y1, x2, y2 float64, class, title, link string) {
	s.Columns = append(s.Columns, Column{
		Bar: NewBar(s.x.share(x1), s.x.share(x2), 0, 1, class), Y: s.down(max(y1, y2)), Height: math.Round(10*math.Abs(s.down(y1)-s.down(y2))) / 10,
		Title: title, Link: link,
	})
}

// How many pixels above its place a label stands.
const aboveLine, besideDot = 8, -2

// label writes above a point, towards the middle, unless an earlier label is in the way.
func (s *Scatter) label(x, y, above float64, text string) {
	const lineHeight = 13
	at, width := s.x.share(x), float64(utf8.RuneCountInString(text))*letterShare
	label := Label{X: s.across(x), Y: s.down(y) - above, Text: text, Anchor: "start", from: at, to: at + width}
	if at > 0.5 {
		label.Anchor, label.from, label.to = "end", at-width, at
	}
	if !slices.ContainsFunc(s.Labels, func(other Label) bool {
		return math.Abs(other.Y-label.Y) < lineHeight && other.from < label.to && label.from < other.to
	}) {
		s.Labels = append(s.Labels, label)
	}
}

package view

import (
	"fmt"

	"github.com/telemd/telemd/internal/api"
)

// Spark is a small chart of a trend beside its budget, in a box of 160 by 36.
type Spark struct {
	Line    string
	Dots    []SparkDot
	BudgetY float64
}

// SparkDot is one point of a Spark.
type SparkDot struct {
	X, Y  float64
	Title string
}

// NewSpark lays out a trend. The scale spans at least a fifth of the budget, or noise would look like a change.
func NewSpark(t api.DigestTrend) Spark {
	const width, height, margin = 160, 36, 4
	low, high := 0.9*t.BudgetMS, 1.1*t.BudgetMS
	for _, p := range t.Points {
		low, high = min(low, p.P95MS), max(high, p.P95MS)
	}
	y := func(ms float64) float64 { return margin + (height-2*margin)*(high-ms)/(high-low) }
	spark := Spark{BudgetY: y(t.BudgetMS)}
	for i, p := range t.Points {
		dot := SparkDot{
			X: width - margin - (width-2*margin)*float64(len(t.Points)-1-i)/float64(max(len(t.Points)-1, 1)), Y: y(p.P95MS),
			Title: fmt.Sprintf("%s: %.1f ms", p.Label, p.P95MS),
		}
		spark.Dots, spark.Line = append(spark.Dots, dot), spark.Line+fmt.Sprintf("%.1f,%.1f ", dot.X, dot.Y)
	}
	return spark
}

// Package hitch holds the one definition of a hitch, which metrics and rules share.
package hitch

// Unreal's engine rule.
const (
	DefaultMinMS   = 60
	DefaultRatio   = 1.5
	DefaultQuietMS = 200
)

// FreezeMS is the length from which a hitch is a freeze.
const FreezeMS = 500

// Rule says how long a hitch is at least, by what ratio it passes the frame
// before, and how long after the start of the last one it begins at least.
type Rule struct{ MinMS, Ratio, QuietMS float64 }

// Detector follows consecutive frames. Its zero value has seen none.
type Detector struct {
	previousMS, lastStartMS float64
	hasPrevious, hasHitched bool
}

// Next reports whether the next frame is a hitch. The first never is, having
// no frame before it to stand out from.
func (d *Detector) Next(rule Rule, startMS, ms float64) bool {
	hitched := ms >= rule.MinMS && d.hasPrevious && ms > rule.Ratio*d.previousMS &&
		(!d.hasHitched || startMS-d.lastStartMS >= rule.QuietMS)
	if hitched {
		d.hasHitched, d.lastStartMS = true, startMS
	}
	d.hasPrevious, d.previousMS = true, ms
	return hitched
}

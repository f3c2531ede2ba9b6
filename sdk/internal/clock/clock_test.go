package clock

import (
	"testing"
	"time"
)

func TestKeepsTimeWithGosClock(t *testing.T) {
	c := Shared()
	outerStart, start, innerStart := time.Now(), c.NS(), time.Now()
	time.Sleep(50 * time.Millisecond)
	inner, got, outer := time.Since(innerStart), time.Duration(c.NS()-start), time.Since(outerStart)
	if got < inner*98/100 || got > outer*102/100 {
		t.Errorf("the clock measured %v, of a time from %v to %v", got, inner, outer)
	}
}

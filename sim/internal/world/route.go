package world

import (
	"math"
	"slices"
)

// Leg is one stretch of a route. A leg that starts away from the end of the
// one before it is reached by teleport.
type Leg struct {
	Zone     string
	From, To Vec
	Seconds  float64
	// Orbit, if set, is the radius of Turns circles made on the way.
	Orbit, Turns float64
	// Loading hides the leg behind a loading screen.
	Loading bool
}

// Route is the legs that the leading player follows, over and over.
type Route []Leg

// Circuit returns a route round the corners, with a zone and so many seconds to each side.
func Circuit(zones []string, corners []Vec, seconds float64) (r Route) {
	for i, zone := range zones {
		r = append(r, Leg{Zone: zone, From: corners[i], To: corners[(i+1)%len(corners)], Seconds: seconds})
	}
	return r
}

// Seconds is how long one lap takes.
func (r Route) Seconds() (lap float64) {
	for _, leg := range r {
		lap += leg.Seconds
	}
	return lap
}

// At returns the leg being followed at a time, and the pose on it.
func (r Route) At(seconds float64) (Leg, Pose) {
	lap := r.Seconds()
	seconds -= lap * math.Floor(seconds/lap)
	for _, leg := range r {
		if seconds < leg.Seconds {
			return leg, leg.at(seconds / leg.Seconds)
		}
		seconds -= leg.Seconds
	}
	return r[0], r[0].at(0)
}

// Zones returns the zones in order of first visit.
func (r Route) Zones() (zones []string) {
	for _, leg := range r {
		if !slices.Contains(zones, leg.Zone) {
			zones = append(zones, leg.Zone)
		}
	}
	return zones
}

// Viewpoint is where a tour stands in a zone: halfway along its longest leg.
func (r Route) Viewpoint(zone string) Pose {
	var longest Leg
	for _, leg := range r {
		if leg.Zone == zone && leg.Seconds > longest.Seconds {
			longest = leg
		}
	}
	return longest.at(0.5)
}

func (l Leg) at(done float64) Pose {
	way := l.To.Sub(l.From)
	pose := Pose{Pos: l.From.Add(way.Scale(done)), Facing: Vec{X: 1}}
	if length := way.Len(); length > 0 {
		pose.Facing = way.Scale(1 / length)
	}
	if l.Orbit > 0 {
		outward := Heading(math.Pi + 2*math.Pi*l.Turns*done)
		pose = Pose{Pos: pose.Pos.Add(outward.Scale(l.Orbit)), Facing: outward.Scale(-1)}
	}
	return pose
}

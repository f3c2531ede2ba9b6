package capture

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// maxPassDepth is how many levels of markers within a pass become stats.
const maxPassDepth = 3

var (
	// containers are the markers that group passes rather than being one.
	containers = regexp.MustCompile(`(?i)^(frame|scene|scenerender.*|viewfamilies|rendergraphexecute.*|f?rdgbuilder.*)$`)
	// nameNoise is the counters, sizes and frame numbers that follow a marker's name.
	nameNoise     = regexp.MustCompile(`( +[\d(+].*|\(.*| +\S*=.*)$`)
	otherChildren = regexp.MustCompile(`(?i)^\d+ Other Child`)
)

// marker is a row of a dump's tree.
type marker struct {
	depth int
	name  string
	// ms includes the children's time, unless exclusive is set.
	ms        float64
	exclusive bool
	children  []*marker
}

// tree nests the rows under the first, which is the frame. The headline total
// is not used, as it can be wrong; the frame's children may share its indent.
func (d *dump) tree() *marker {
	root := new(d.markers[0])
	open := []*marker{root}
	for _, row := range d.markers[1:] {
		for len(open) > 1 && open[len(open)-1].depth >= row.depth {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		parent.children = append(parent.children, &row)
		open = append(open, &row)
		if row.exclusive {
			for _, ancestor := range open[:len(open)-1] {
				ancestor.ms += row.ms
			}
		}
	}
	return root
}

// addContainer makes a stat of each pass within m, and counts the rest of m's
// time as unaccounted, so that the passes add up to the frame.
func (m *marker) addContainer(out *rows) {
	rest := m.ms
	for _, child := range m.children {
		rest -= child.ms
		if containers.MatchString(child.label()) && len(child.children) > 0 {
			child.addContainer(out)
		} else {
			child.addPass("", 1, out)
		}
	}
	out.add(out.slot(named("gpu/Unaccounted")), max(rest, 0))
}

func (m *marker) addPass(parent string, depth int, out *rows) {
	name := cmp.Or(parent, "gpu") + "/" + m.label()
	out.mix(m.ms)
	out.add(out.slot(telemetry.StatInfo{Name: name, Parent: parent}), m.ms)
	if depth < maxPassDepth {
		for _, child := range m.children {
			child.addPass(name, depth+1, out)
		}
	}
}

// label is the marker's name as it stays from one frame to the next.
func (m *marker) label() string {
	if otherChildren.MatchString(m.name) {
		return "Other"
	}
	name := strings.TrimSpace(nameNoise.ReplaceAllString(m.name, ""))
	return cmp.Or(strings.ReplaceAll(name, "/", "."), "Other")
}

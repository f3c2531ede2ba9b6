package gate

import "github.com/telemd/telemd/telemetry"

const (
	// falseAlarms is the share of unchanged builds that may fail. Since
	// metrics move together and floors apply, far fewer do. The shares below
	// go to the whole run's frame time, to the other key cells, to the systems
	// by their size, and to the rest.
	falseAlarms  = 0.01
	frameShare   = 0.2
	keysShare    = 0.2
	systemsShare = 0.3
	minorShare   = 0.3
	// On a busy machine, one stall can fill a zone, so its times need this much more proof.
	stallRarity = 20
	// While there are fewer than youngBuilds, the frame's share is larger, as the assumed noise is generous.
	youngBuilds = 4
	// leastMinorCells keeps a metric's threshold much the same whether it is
	// followed alone or judged with the rest.
	leastMinorCells = 100
)

// shareFalseAlarms gives each cell its chance of failing an unchanged build.
func (t *table) shareFalseAlarms() {
	var keys, others float64
	for _, z := range t.zones {
		for _, c := range z.cells {
			if c.isKey() {
				keys++
			} else {
				others++
			}
		}
	}
	all := falseAlarms / float64(max(t.opts.Series, 1))
	for _, z := range t.zones {
		frame := z.byID[telemetry.FrameStat]
		for _, c := range z.cells {
			share := minorShare / max(others, leastMinorCells)
			switch {
			case c == frame && z.name == "":
				share = frameShare * max(youngBuilds/float64(len(t.builds)), 1)
			case c.isKey():
				share = keysShare / keys
			case c.adjusted && z.name == "":
				share = max(share, systemsShare*min(c.size/max(frame.size, z.leastMS), 1))
			}
			if z.name != "" && t.swing > 0 && c.unit == unitMS {
				share /= stallRarity
			}
			c.alpha = all * share
		}
	}
}

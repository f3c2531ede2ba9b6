package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/telemetry"
)

// Where a file is cut must never change, or importing it again would overlap the stored batches.
const (
	batchFrames = 1024
	// batchBytes leaves room under the wire's limit for the run's description and for derived stats.
	batchBytes = 800 << 10
	// statBytes is the least that is set aside for a stat's name and unit.
	statBytes = 96
)

// cutter gathers a run's frames into batches.
type cutter struct {
	run     telemetry.Run
	aliases Aliases
	send    func(*telemetry.Batch) error
	sendErr error

	// next is the number of the next frame, and clock its start.
	next        uint64
	clock       float64
	fingerprint uint64
	skipped     int
	// zone and phase are those of the latest frame.
	zone, phase string

	part      *part
	source    *rows
	inPart    int
	partStart float64
	nameBytes int
	// gameZone and gamePhase are what the file's events last said.
	gameZone, gamePhase string

	// pending is the batch being filled, with its stats' values in columns.
	pending           *telemetry.Batch
	columns           [][]float32
	width, eventBytes int
	scopes            scopeSize
	sent              int
}

// begin starts a file, and returns where its frames go.
func (c *cutter) begin(p *part) *rows {
	c.part, c.inPart, c.partStart, c.columns = p, 0, c.clock, nil
	c.gameZone, c.gamePhase = "", telemetry.PhasePlay
	c.nameBytes = max(statBytes, 32+len(strings.Join(p.columns, ""))/max(len(p.columns), 1))
	c.source = &rows{fingerprint: c.fingerprint, each: c.add}
	return c.source
}

func (c *cutter) add(r *rows) error {
	c.scopes.addAll(r.scopes)
	if c.pending != nil {
		frames := len(c.pending.FrameMS) + 1
		if frames > batchFrames || max(c.width, r.width)*(c.nameBytes+4*frames)+c.eventBytes+r.eventCost+c.scopes.bytes > batchBytes {
			if err := c.cut(); err != nil {
				return err
			}
			c.scopes.addAll(r.scopes)
		}
	}
	if c.run.Sampled {
		c.clock = c.partStart + r.atMS
	}
	changes := c.enter(r)
	if c.pending == nil {
		c.pending = c.header()
	}
	b := c.pending
	for _, event := range slices.Concat(changes, r.events) {
		event.Frame = c.next
		b.Events = append(b.Events, event)
	}
	for _, scope := range r.scopes {
		scope.Frame = c.next
		b.Scopes = append(b.Scopes, scope)
	}
	for len(c.columns) < len(r.values) {
		c.columns = append(c.columns, slices.Repeat([]float32{telemetry.Absent()}, len(b.FrameMS)))
	}
	for i, v := range r.values {
		c.columns[i] = append(c.columns[i], v)
	}
	b.FrameMS = append(b.FrameMS, r.ms)
	if c.run.Sampled {
		b.TimeMS = append(b.TimeMS, c.clock)
	} else {
		c.clock += float64(r.ms)
	}
	// Twice the cost leaves room for the zone or phase that an event may start.
	c.width, c.eventBytes = max(c.width, r.width), c.eventBytes+2*r.eventCost
	c.next, c.inPart, c.fingerprint = c.next+1, c.inPart+1, r.fingerprint
	return nil
}

// enter works out the next frame's zone and phase, and returns the events that change them.
func (c *cutter) enter(r *rows) (changes []telemetry.Event) {
	if r.hasPlace {
		c.gameZone, c.gamePhase = r.zone, cmp.Or(r.phase, telemetry.PhasePlay)
	}
	for _, event := range r.events {
		if event.Kind == telemetry.EventMarker && !r.hasPlace {
			zone, phase := c.meaning(event.Name)
			c.gameZone, c.gamePhase = cmp.Or(cleanName(zone), c.gameZone), cmp.Or(phase, c.gamePhase)
		}
	}
	zone, phase := cmp.Or(c.part.Zone, c.gameZone), c.gamePhase
	switch {
	case c.clock-c.partStart < c.part.Skip.Seconds()*1000:
		phase = telemetry.PhaseWarmup
		c.skipped++
	case c.inPart < c.part.startup:
		phase = telemetry.PhaseLoading
	}
	if c.next > 0 && zone != c.zone {
		changes = append(changes, telemetry.Event{Kind: telemetry.EventZone, Name: zone})
	}
	if c.next > 0 && phase != c.phase {
		changes = append(changes, telemetry.Event{Kind: telemetry.EventPhase, Name: phase})
	}
	c.zone, c.phase = zone, phase
	return changes
}

// meaning reads an event by the aliases, or else as zone/NAME or phase/NAME.
func (c *cutter) meaning(event string) (zone, phase string) {
	if c.aliases != nil {
		zone, phase = c.aliases.Event(c.run.Game, event)
		if zone+phase != "" {
			return zone, phase
		}
	}
	category, name, _ := strings.Cut(event, "/")
	phases := []string{telemetry.PhasePlay, telemetry.PhaseLoading, telemetry.PhaseWarmup, telemetry.PhaseMenu}
	switch lower := strings.ToLower(name); {
	case strings.EqualFold(category, telemetry.EventZone):
		return name, ""
	case strings.EqualFold(category, telemetry.EventPhase) && slices.Contains(phases, lower):
		return "", lower
	}
	return "", ""
}

// header returns an empty batch that starts at the next frame.
func (c *cutter) header() *telemetry.Batch {
	return &telemetry.Batch{Run: c.stamped(), FirstFrame: c.next, StartMS: c.clock, Zone: c.zone, Phase: c.phase}
}

// stamped returns the run with the digest of the frames so far.
func (c *cutter) stamped() telemetry.Run {
	run := c.run
	run.Labels = map[string]string{}
	maps.Copy(run.Labels, c.run.Labels)
	run.Labels[labelDigest] = fmt.Sprintf(digestFormat, c.next, c.fingerprint)
	return run
}

// sendPending sends a copy of the batch being filled, if it has grown.
func (c *cutter) sendPending() error {
	if c.pending == nil || len(c.pending.FrameMS) == c.sent {
		return nil
	}
	var b telemetry.Batch
	b.Append(c.pending)
	b.Run, b.Stats = c.stamped(), make([]telemetry.Stat, 0, len(c.columns))
	for i, values := range c.columns {
		if slices.ContainsFunc(values, func(v float32) bool { return !telemetry.IsAbsent(v) }) {
			info := c.source.stats[i]
			b.Stats = append(b.Stats, telemetry.Stat{
				Name: info.Name, Unit: info.Unit, Better: info.Better, Parent: info.Parent, Values: slices.Clone(values),
			})
		}
	}
	if c.aliases != nil {
		c.aliases.Apply(&b)
	}
	c.sent, c.sendErr = len(b.FrameMS), c.send(&b)
	return c.sendErr
}

// cut sends the batch being filled, and ends it.
func (c *cutter) cut() error {
	err := c.sendPending()
	c.pending, c.sent, c.width, c.eventBytes, c.scopes = nil, 0, 0, 0, scopeSize{}
	for i := range c.columns {
		c.columns[i] = c.columns[i][:0]
	}
	return err
}

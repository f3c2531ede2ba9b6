package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

func noteMarks(f map[string][]string) *dashboard.AnnotationQueryBuilder {
	return marks("Testers' notes", "purple", query{Kind: "notes", Filter: f})
}

func noteTable(f map[string][]string) *table.PanelBuilder {
	builder := rows("Testers' notes", "Each marker with a note, and the worst frame of the ten seconds before it. A note opens that frame in telemd.",
		query{Kind: "notes", Filter: f}, "frame")
	pixels := widths{"time": timeWidth, "zone": wordWidth, "worst": countWidth, "device": deviceWidth, "run": runWidth}
	return wrapped(sized(builder, pixels), "note", "before_it").NoValue("No notes").Height(6)
}

package runs

import (
	"slices"

	"github.com/telemd/telemd/internal/calltree"
	"github.com/telemd/telemd/telemetry"
)

// checkScopes warns of scopes that overlap or outlast their frame. No later analysis looks again, so the warning is saved at once.
func (r *run) checkScopes(b *telemetry.Batch) {
	if len(b.Scopes) == 0 {
		return
	}
	known := slices.Clip(r.record.Run.Warnings)
	if all := calltree.AppendWarnings(known, b); len(all) > len(known) {
		r.record.Run.Warnings, r.unsaved = all, saveFirst
	}
}

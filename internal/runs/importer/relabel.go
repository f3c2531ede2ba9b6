package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/telemetry"
)

// relabel gives a stored run the fields that the flags, the path or the manifest now ask for.
func (i *Importer) relabel(ctx context.Context, p *placed, source capture.Source) error {
	if p.stored == nil {
		return nil
	}
	asked := fieldsOf(source.Run)
	maps.Copy(asked, fieldsOf(i.Options.Run))
	held := fieldsOf(p.stored.Run)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if asked[name] != held[name] {
			changes = append(changes, fmt.Sprintf("%s %q to %q", name, held[name], asked[name]))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	// Edits add up, so the flags beat the path here as they do in a new run.
	for _, fields := range []telemetry.Run{source.Run, i.Options.Run} {
		if len(fieldsOf(fields)) > 0 {
			if err := i.Daemon.Relabel(ctx, p.Run.ID, fields); err != nil {
				return daemonError(err)
			}
		}
	}
	p.notes = append(p.notes, "relabelled run "+p.Run.ID+": "+strings.Join(changes, ", "))
	return nil
}

// fieldsOf spells the fields of a run that are set, as build or settings.KEY.
func fieldsOf(run telemetry.Run) map[string]string {
	var tree map[string]any
	encoded, _ := json.Marshal(run)
	_ = json.Unmarshal(encoded, &tree)
	fields := map[string]string{}
	for name, value := range tree {
		entries, nested := value.(map[string]any)
		if !nested {
			fields[name] = fmt.Sprint(value)
		}
		for key, entry := range entries {
			fields[name+"."+key] = fmt.Sprint(entry)
		}
	}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return fields
}

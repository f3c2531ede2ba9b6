package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/ingest/capture"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

// CheckIfStored refuses a word that Importer.IfStored does not take.
func CheckIfStored(word string) error {
	if word != "" && word != api.IfStoredKeep && word != api.IfStoredRelabel {
		return fmt.Errorf("%.40q is neither %s nor %s", word, api.IfStoredKeep, api.IfStoredRelabel)
	}
	return nil
}

// change is what importing a capture again asks of its stored run.
type change struct {
	// differences say it in words.
	differences []string
	edits       []api.RunEdit
	// reframes means that the frames must be sent again, since a zone and a warm-up are part of them.
	reframes bool
}

// changeTo compares a stored run with what the flags, the path or the manifest now ask for.
func (i *Importer) changeTo(ctx context.Context, p *placed, source capture.Source) (c change, err error) {
	if p.stored == nil {
		return c, nil
	}
	game := cmp.Or(i.Options.Run.Game, source.Run.Game)
	if game == "" && p.stored.Game == capture.UnknownGame {
		game = p.ownGame
	}
	if game != "" && game != p.stored.Game && i.IfStored != "" {
		c.differ("game", p.stored.Game, game)
		c.edits = append(c.edits, api.RunEdit{Game: game})
	}

	asked, held, before := fieldsOf(source.Run), fieldsOf(p.stored.Run), len(c.differences)
	maps.Copy(asked, fieldsOf(i.Options.Run))
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		if name != "game" {
			c.differ(name, held[name], asked[name])
		}
	}
	if len(c.differences) > before {
		// Edits add up, so the flags beat the path here as they do in a new run.
		for _, fields := range []telemetry.Run{source.Run, i.Options.Run} {
			if len(fieldsOf(fields)) > 0 {
				c.edits = append(c.edits, api.RunEdit{Relabel: &fields})
			}
		}
	}
	err = i.addReframing(ctx, p, source, &c)
	return c, err
}

func (i *Importer) addReframing(ctx context.Context, p *placed, source capture.Source, c *change) error {
	skip := cmp.Or(i.Options.Skip, source.Files[0].Skip)
	switch {
	case i.Options.Zone == "" && skip == 0:
		return nil
	case p.stored.Expired:
		p.notes = append(p.notes, "the frames of run "+p.Run.ID+" have expired, so its zone and warm-up stay; to change them, delete it and import the file again")
		return nil
	}
	c.reframes = true
	// What warm-up the run has is not known, and one that is given to every import is no news.
	if i.Options.Skip > 0 && i.IfStored != "" {
		c.differences = append(c.differences, fmt.Sprintf("warm-up to %v", skip))
	}
	if i.Options.Zone == "" {
		return nil
	}
	zones, err := i.Daemon.Values(ctx, api.ValuesRequest{Field: "zone", RunFilter: model.RunFilter{ID: []string{p.Run.ID}}})
	c.differ("zone", strings.Join(zones, ", "), i.Options.Zone)
	return err
}

func (c *change) differ(field, held, asked string) {
	if held != asked {
		c.differences = append(c.differences, fmt.Sprintf("%s %q to %q", field, held, asked))
	}
}

// apply makes the edits, and notes all that the import changes.
func (i *Importer) apply(ctx context.Context, p *placed, c change) error {
	for _, edit := range c.edits {
		if err := i.Daemon.Edit(ctx, p.Run.ID, edit); err != nil {
			return err
		}
		p.Run.Game = cmp.Or(edit.Game, p.Run.Game)
	}
	if len(c.differences) > 0 {
		p.notes = append(p.notes, "relabelled run "+p.Run.ID+": "+strings.Join(c.differences, ", "))
	}
	if p.stored != nil && p.stored.State == model.RunEnded && p.match == capture.Extends {
		p.notes = append(p.notes, fmt.Sprintf("run %s had the first %d of its frames, and has grown", p.Run.ID, p.stored.Frames))
	}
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

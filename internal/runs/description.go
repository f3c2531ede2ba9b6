package runs

import (
	"fmt"

	"github.com/telemd/telemd/telemetry"
)

// maxDescription bounds a run's labels and settings, which add up over its batches.
const maxDescription = 16_384

func checkDescription(entries int) error {
	if entries > maxDescription {
		return fmt.Errorf("the run would have %d labels and settings, over the limit of %d; send changing values as stats or events", entries, maxDescription)
	}
	return nil
}

// Description is the names of a run's labels and settings so far, for whoever must check a batch before the run's owner sees it.
type Description map[descriptionEntry]struct{}

type descriptionEntry struct {
	name      string
	isSetting bool
}

// Admit counts a batch's labels and settings toward the run's, or changes nothing and says why it cannot.
func (d Description) Admit(said telemetry.Run) error {
	var added []descriptionEntry
	note := func(entries map[string]string, isSetting bool) {
		for name := range entries {
			if _, known := d[descriptionEntry{name, isSetting}]; !known {
				added = append(added, descriptionEntry{name, isSetting})
			}
		}
	}
	note(said.Labels, false)
	note(said.Settings, true)
	if err := checkDescription(len(d) + len(added)); err != nil {
		return err
	}
	for _, entry := range added {
		d[entry] = struct{}{}
	}
	return nil
}

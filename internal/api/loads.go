package api

import "fmt"

// LoadsNote says why the summary does not list every load of the run, if it does not.
func (d RunDetail) LoadsNote() string {
	switch s := d.Summary; {
	case s.LoadsLeftOut > 0:
		return fmt.Sprintf("Only the first %d of its %d loads are listed, and the gate judges none of them.", len(s.Loads), len(s.Loads)+s.LoadsLeftOut)
	case s.Method == 0 || s.LoadsKnown():
		return ""
	case d.Run.Expired:
		return "Its loads were never measured, and its frames have expired."
	}
	return "Its loads are not measured yet: run `telemd analyze " + d.Run.ID + "`."
}

package api

import (
	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/plaintext"
)

// CauseLabel names a cause, telling more agents from dearer ones.
func CauseLabel(c analysis.Cause) string { return c.Name + plaintext.CauseNote(c.Name, c.Kind, c.MS) }

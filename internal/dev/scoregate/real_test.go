package main

import (
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/dev/testenv"
)

func TestTargetsOnRealBuilds(t *testing.T) {
	data := realData{frameTimes: testenv.Shared(t, "history/bevy.csv"), nights: testenv.Shared(t, "crypt/nights")}
	for _, name := range []string{"Real frame times, three runs a night", "A real game's nights"} {
		var table strings.Builder
		met, err := run(&table, newLab(t.Context(), 1, 1, lapSeconds), data, name, "")
		if !met || err != nil || !strings.Contains(table.String(), name) {
			t.Errorf("%v\n%s", err, &table)
		}
	}
}

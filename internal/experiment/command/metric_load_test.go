package command

import (
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/dev/madeup"
)

func TestALoadIsAMetric(t *testing.T) {
	run := madeup.WithLoads(analysis.Summary{}, analysis.Load{Zone: "hub", Seconds: 9}, analysis.Load{Zone: "crypt", Seconds: 4})
	if seconds, info, err := (Metric{Stat: "Load_S", Zone: "crypt"}).Read(run); seconds != 4 || info.Unit != "s" || err != nil {
		t.Errorf("got %v %+v (%v)", seconds, info, err)
	}
	if _, _, err := (Metric{Stat: "load_s", Zone: "arena"}).Read(run); err == nil {
		t.Error("a zone that the run never reached has a load")
	}
}

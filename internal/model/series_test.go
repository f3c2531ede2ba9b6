package model

import (
	"encoding/json"
	"testing"

	"github.com/telemd/telemd/telemetry"
)

func TestASeriesKeepsItsStoredForm(t *testing.T) {
	series := SeriesKeyOf(telemetry.Run{Game: "keep", Branch: "main", Source: "sdk", Device: "deck", Scenario: "crypt", Config: "default"}).Series()
	const want = `{"id":"s-8e4bd618c679211c","game":"keep","branch":"main","build_config":"","kind":"playtest","role":"client",` +
		`"source":"sdk","device":"deck","scenario":"crypt","config":"default","name":"deck / crypt"}`
	if got, err := json.Marshal(series); err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
	if other := series.OnBranch("fix"); other.ID == series.ID || other.OnBranch("main") != series {
		t.Errorf("on another branch it is %+v", other)
	}
}

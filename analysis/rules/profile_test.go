package rules

import "testing"

func deck(settings ...string) *script {
	s := newScript(settings...)
	s.run.Device = "deck"
	return s
}

func TestDeckProfile(t *testing.T) {
	const mismatch = "profile-mismatch device_profile@"
	found := deck("device_profile", "Windows", "scalability_level", "1").play(9, heavy).want(t, mismatch, "frame-overrun @crypt")
	says(t, found[0], "lacks the Deck's device profile", "device_profile is Windows; scalability_level is medium, not low.")
	says(t, found[1], "Deck over budget", "This run lacks the Deck's device profile.")
	equal(t, "the overrun's cause", found[1].CausedBy, found[0].ID)

	deck().play(2, light).want(t)
	deck("device_profile", "SteamDeck", "scalability_level", "Low", "resolution_scale", "60.0").play(2, light).want(t)
	deck("resolution_scale", "70").play(2, light).want(t, mismatch)
	deck("resolution_scale", "70", "resolution_scale_source", "flag").play(2, light).want(t)
	deck("scalability_level", "epic", "scalability_source", "user", "resolution_scale", "100").play(2, light).want(t)

	pinned := deck("r.ViewDistanceScale", "0.6").with(t, `profile-mismatch: {deck_settings: {r.ViewDistanceScale: 0.6}}`).play(2, light)
	pinned.want(t)
	f := pinned.event("setting", "r.viewdistancescale", 0, "value", "1").play(2, light).want(t, mismatch)[0]
	says(t, f, "r.ViewDistanceScale is 1, not 0.6")
	equal(t, "first frame", f.FirstFrame, 100)
}

func TestLevelAgainstGPUIndex(t *testing.T) {
	severity := func(want, level, index, source string) {
		t.Helper()
		got := ""
		for _, f := range newScript("scalability_level", level, "gpu_index", index, "scalability_source", source).play(2, light).findings() {
			got += f.Severity
		}
		equal(t, level+" at "+index+" by "+source, got, want)
	}
	severity("warning", "medium", "255", "benchmark")
	severity("info", "low", "600", "benchmark")
	severity("", "low", "319", "benchmark")
	severity("", "medium", "320", "benchmark")
	severity("", "medium", "255", "flag")
	severity("", "medium", "50.0", "benchmark")
	severity("", "custom", "255", "")
}

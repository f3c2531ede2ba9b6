package calltree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
)

func TestBlameOnOneThread(t *testing.T) {
	const normal = "Tick 0 14; AI 1 3; Path 2 1; Draw 5 9"
	for _, c := range []struct{ name, normal, slow, want string }{
		{"the scope that grew, not those around it", normal, "Tick 0 64; AI 1 53; Path 2 51; Draw 55 9", "Path 50"},
		{"a parent's own time", normal, "Tick 0 64; AI 1 53; Path 2 1; Draw 55 9", "AI 50"},
		{"a scope that normal frames lack", normal, "Tick 0 64; AI 1 53; Path 2 1; Save 3 50; Draw 55 9", "Save 50"},
		{"growth, not size", "Big 0 15; Small 15 1", "Big 0 38; Small 38 28", "Small 27, Big 23"},
		{"time under no scope", normal, normal, "unmeasured 50"},
		{"part of each", normal, "Tick 0 44; AI 1 33; Path 2 31; Draw 35 9", "Path 30, unmeasured 20"},
		{"a function that calls itself", "F 0 9; F 1 4", "F 0 59; F 1 54; F 2 50", "F 50"},
		{"only the part within the frame", normal, normal + "; Save 14 500", "Save 52"},
		{"no normal frame", "", "Tick 0 64; AI 1 53; Path 2 51; Draw 55 9", "Path 50"},
	} {
		if got := blame(c.normal, 66, c.slow).text(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if got := blame(normal, 19, "Tick 0 17").Causes; got != nil {
		t.Errorf("a frame that is hardly slow has the causes %v", got)
	}
}

func TestBlameAcrossThreads(t *testing.T) {
	const waits, bare = "Tick 0 14; WaitForJobs 6 2; a:Job 3 4.5; b:Idle 0 16", "Tick 0 6; a:Job 3 4.5"
	const behind = "Tick 0 16; WaitForRender 12 2; r:Render 0 13.9"
	for _, c := range []struct{ name, normal, slow, want string }{
		{"the awaited job", waits, "Tick 0 64; WaitForJobs 6 52; a:Job 3 54.5; a:Nav 5 50; b:Idle 0 66", "Nav 50"},
		{"on another worker than usual", waits, "Tick 0 64; WaitForJobs 6 52; b:Job 3 54.5; a:Idle 0 66", "Job 50"},
		{"the later of two long jobs", waits, "Tick 0 64; WaitForJobs 6 52; a:Job 3 54.5; b:Bake 0 40", "Job 50"},
		{"a chain of jobs", waits, "Tick 0 64; WaitForJobs 6 52; a:Job 3 4.5; a:Cook 7.5 20; b:Link 27.5 30", "Link 30, Cook 20"},
		{"a job that is itself held up", waits, "Tick 0 64; WaitForJobs 6 52; a:Job 3 54.5; a:WaitForDisk 5 50; b:Idle 0 66", "WaitForDisk 50"},
		{"a wait for nothing that has scopes", waits, "Tick 0 64; WaitForJobs 6 52; a:Job 3 4.5; b:Idle 0 66", "WaitForJobs 50"},
		{"a background job that goes on", waits, "Tick 0 64; WaitForJobs 6 52; a:Job 3 4.5; b:Bake -5 200", "WaitForJobs 50"},
		{"a background job beside a stall of the game's own", waits, "Tick 0 64; Save 1 50; WaitForJobs 56 2; b:Bake 0 62", "Save 50"},
		{"one that lies within the stall", waits, "Tick 0 64; Save 1 50; WaitForJobs 56 2; b:Bake 5 30", "Save 50"},
		{"a thread that stood behind the game's stall", behind, "Tick 0 66; Save 1 48; WaitForRender 60 4; r:Render 0 63.9", "Save 48, Render 2"},
		{"behind a stall under no scope", "WaitForRender 12 2; r:Render 0 13.9", "WaitForRender 60 4; r:Render 0 63.9", "unmeasured 48, Render 2"},
		{"a background job beside vsync", "Tick 0 6; WaitForVSync 6 10", "Tick 0 6; WaitForVSync 6 60; b:Bake 5 40", "WaitForVSync 50"},
		{"one beside a sleep", "Tick 0 6; Sleep 6 10", "Tick 0 6; Sleep 6 60; b:Bake 30 30", "Sleep 50"},
		{"a sleep until a job ends", "Tick 0 14; Sleep 6 2; a:Job 3 4.5", "Tick 0 64; Sleep 6 52; a:Job 3 54.5", "Job 50"},
		{"a wait with no scope", bare, "Tick 0 6; a:Job 3 54.5", "Job 50"},
		{"a thread that is always busy", bare + "; b:Mix 0 8", bare + "; b:Mix 0 8; b:Mix 16 8; b:Mix 32 8; b:Mix 48 8", "unmeasured 50"},
		{"a wait with the name of work", "Physics 0 8; a:Solve 1 6", "Physics 0 58; a:Solve 1 56", "Solve 50"},
		{"scopes on workers alone", "a:Job 3 4.5", "a:Job 3 54.5", "Job 50"},
		{"a main thread by another name", "GameThread:Tick 0 14", "GameThread:Tick 0 64", "Tick 50"},
	} {
		if got := blame(c.normal, 66, c.slow).text(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	if b := blame(bare, 66, bare+"; b:Bake 0 25"); b.text() != "unmeasured 50" || b.Bystander.Name != "scope/Bake" {
		t.Errorf("work that nothing waited for: %+v", b)
	}
}

func TestACulpritsDetail(t *testing.T) {
	const normal = "Tick 0 14; Agent@Rat 1 2; Path 1.5 1"
	var crowd, loads strings.Builder
	for i := range 50 {
		fmt.Fprintf(&crowd, "; Path@%d %d 1", i, 5+i)
		fmt.Fprintf(&loads, "; Path@%s %d 1", []string{"Rat", "Bat", "Bat"}[i%3], 5+i)
	}
	for slow, want := range map[string]string{
		"Tick 0 64; Agent@Rat 1 2; Path 1.5 1; Agent@Goblin 4 50; Path 4 50": "Tick > Agent > Path, for Goblin|cost|",
		"Tick 0 64" + crowd.String():                                         "Tick > Path|count|",
		"Tick 0 64" + loads.String():                                         "Tick > Path, for Bat|count|",
		"Tick 0 64; LoadPackage@crypt 1 51; Inflate 2 50":                    "Tick > LoadPackage > Inflate, for crypt|cost|blocking load",
		"LoadAndPlay 0 66; Tick 0 64; Path 1 51":                             "LoadAndPlay > Tick > Path|cost|",
		"Tick 0 64; Wait 5 51; rhi:CompileShader@water 5 50.5":               "CompileShader, for water, on the thread rhi|cost|shader compilation",
	} {
		c, _ := blame(normal, 66, slow).Culprit()
		if got := c.Place() + "|" + c.Kind + "|" + c.Category; got != want {
			t.Errorf("%.70s: got %q, want %q", slow, got, want)
		}
	}
	if c, found := blame("A 0 4; B 4 4; C 8 4; D 12 4", 64, "A 0 16; B 16 16; C 32 16; D 48 16").Culprit(); found {
		t.Errorf("%s is the culprit where all slowed alike", c.Name)
	}
}

func TestNormalIsTheMedianOfUsualFrames(t *testing.T) {
	var h History
	for _, ms := range []float64{3, 2, 9, 4} {
		h.Add(frame(16, fmt.Sprint("A 0 ", ms)))
		h.Add(frame(80, "A 0 70"))
		h.Add(frame(5, "A 0 1"))
	}
	if n := h.Normal(16); n.Frames() != 4 || n.SelfMS("A", true) != 3 || n.SelfMS("A", false) != 0 {
		t.Errorf("%d frames, with %v ms", n.Frames(), n.SelfMS("A", true))
	}
}

func TestAScopeThatWasAlreadySlowIsNoCause(t *testing.T) {
	var h History
	h.Add(frame(16, "Crowd 0 14"))
	for slow, want := range map[float64]string{170: "", 250: "Save 150"} {
		if got := h.Blame(frame(slow, fmt.Sprint("Crowd 0 98; Save 98 ", slow-100)), 100).text(); got != want {
			t.Errorf("%v ms: got %q, want %q", slow, got, want)
		}
	}
}

func TestScopesThatNeverEndAreWarnedOf(t *testing.T) {
	for each, want := range map[string]int{"; Tick 0 16": 1, "; Recurse 1 15": 0} {
		if got := frame(16, "Tick 0 16"+strings.Repeat(each, 40)).Warnings(); len(got) != want {
			t.Errorf("%s: %q", each, got)
		}
	}
}

func TestAFrameTimeThatIsReportedLate(t *testing.T) {
	var h History
	h.Add(frame(16, "Tick 0 14"))
	h.Add(frame(16, "Tick 0 14"))
	early, late := frame(16, "Tick 0 64; Save 1 50"), frame(66, "Tick 0 14")
	early.Frame, late.Frame = 7, 8
	h.Add(early)
	if got := h.Blame(late, 16).text(); got != "Save 50" {
		t.Error(got)
	}
}

func TestScopesYieldToStatsThatSayMore(t *testing.T) {
	stat := func(bound, name string) analysis.Explanation {
		return analysis.Explanation{Bound: bound, AddedMS: 50, Causes: []analysis.Cause{{Name: name, MS: 50}}}
	}
	for _, c := range []struct {
		x          analysis.Explanation
		slow, want string
	}{
		{stat("game_ms", "cpu/ai"), "Path 0 64", "scope/Path"},
		{stat("game_ms", "tier_ms/enemy/full"), "cpu/ai 0 64", "tier_ms/enemy/full"},
		{stat("game_ms", "cpu/ai"), "Path 0 14", "cpu/ai"},
		{stat("game_ms", "game_ms"), "Path 0 14", "unmeasured"},
		{stat("gpu_ms", "gpu/Water"), "Present 0 64", "gpu/Water"},
		{stat("render_ms", "render/Shadows"), "WaitForRender 0 64", "render/Shadows"},
		{stat("gpu_ms", "gpu_ms"), "CompileShader 0 64", "scope/CompileShader"},
	} {
		x, _ := blame("Path 0 14", 66, c.slow).Refine(c.x)
		if x.Causes[0].Name != c.want {
			t.Errorf("%s beside %s: got %+v", c.slow, c.x.Causes[0].Name, x.Causes)
		}
	}
}

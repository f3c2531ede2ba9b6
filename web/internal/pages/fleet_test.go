package pages_test

import (
	"html"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/demo"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

const iris = "Intel(R) Iris(R) Xe Graphics"

var rowLink = regexp.MustCompile(`<td class="name"><a href="([^"]+)"[^>]*>([^<]+)`)

// The demo's open playtest has 200 runs, of which 28 are slow on an Iris Xe.
func TestFleet(t *testing.T) {
	d := daemontest.Start(t, daemontest.WithConfig(t, "rules:\n  overrides:\n    - game: lenient\n      frame-overrun: {margin: 1}\n"))
	schedule := demo.Full(time.Now())
	runs := schedule.Fleet()
	// On the next build every other tester is back, and the RX 6700 XT takes 20% longer.
	for i, b := range schedule.Fleet() {
		b.Run.ID, b.Run.Build = b.Run.ID+"-next", "next"
		for frame := range b.FrameMS {
			if strings.Contains(b.Run.Hardware.GPU, "6700") {
				b.FrameMS[frame] *= 1.2
			}
		}
		if i%2 == 0 {
			runs = append(runs, b)
		}
	}
	odd := &telemetry.Batch{Run: telemetry.Run{ID: "odd", Game: "lenient", Labels: map[string]string{hostile: hostile}}, Last: true, FrameMS: slices.Repeat([]float32{30}, 200)}
	odd.FrameMS[0], odd.FrameMS[150] = 0.1, 200
	runs = append(runs, odd)
	var ids []string
	for _, b := range runs {
		ids = append(ids, b.Run.ID)
	}
	d.Send(runs...)
	d.WaitFinal(ids...)
	build := model.RunFilter{Game: []string{demo.Game}, Build: []string{schedule.FleetBuild()}}
	page := "/fleet?" + api.EncodeQuery(build).Encode()

	t.Run("the slow GPU comes first, in all its spellings", func(t *testing.T) {
		fleet := get[api.Fleet](t, d, "/fleet", api.FleetRequest{RunFilter: build})
		g := fleet.Groups[0]
		if fleet.Runs != 200 || g.Group != iris || g.Runs != 28 || g.Machines != 28 || g.SlowRuns != 28 || len(g.Spellings) != 2 || math.Abs(g.FrameMS.P95-29.8) > 0.3 {
			t.Errorf("of %d runs, the first group is %+v", fleet.Runs, g)
		}
		if g.Bound != "gpu_ms" || g.Causes[0].Name != "gpu/ShadowDepths" || g.Doubt != "" || g.SlowLow < 0.85 {
			t.Errorf("it is bound by %s, for %+v, with the doubt %q from %.2f", g.Bound, g.Causes, g.Doubt, g.SlowLow)
		}
		wantAnswer(t, d, page, http.StatusOK, "GPU "+iris+": 28 of 28 slow, against", "only 3 machines")
	})
	t.Run("the rest of the fleet shows nothing by label or setting", func(t *testing.T) {
		if body := wantAnswer(t, d, page+"&gpu=RTX+3060&by=label.region", http.StatusOK, "of 52 runs"); strings.Contains(body, `id="apart"`) {
			t.Errorf("it blames a trait: %.900s", mainOf(body))
		}
	})
	t.Run("each row opens its own runs", func(t *testing.T) {
		for _, by := range []string{"gpu", "cpu", "driver", "os", "device", "config", "label.region", "setting.r.MotionBlurQuality", "label.none"} {
			groups := get[api.Fleet](t, d, "/fleet", api.FleetRequest{RunFilter: build, By: by}).Groups
			links := rowLink.FindAllStringSubmatch(wantAnswer(t, d, page+"&by="+by, http.StatusOK), -1)
			for _, i := range []int{0, len(groups) - 1} {
				address := html.UnescapeString(links[i][1])
				if _, _, listed := fetch(t, d, "/api/v1"+address); strings.Count(listed, `"missing_frames"`) != groups[i].Runs {
					t.Errorf("%s does not list the %d runs of %q", address, groups[i].Runs, groups[i].Group)
				}
			}
		}
	})
	t.Run("lists take the same keys", func(t *testing.T) {
		wantAnswer(t, d, "/runs?gpu=iris+xe&label.region=eu", http.StatusOK, "demo-tester-0", `value="region=eu"`)
		wantAnswer(t, d, "/findings?gpu=RTX+4070&rule=frame-overrun", http.StatusOK, `value="RTX 4070"`)
		if found := d.Findings(model.FindingFilter{Traits: model.Traits{GPU: []string{"RTX 4070"}}}); len(found) > 0 {
			t.Errorf("the fastest GPU has the findings of others: %+v", found[0])
		}
		wantAnswer(t, d, "/api/v1/runs?setting.r.MotionBlurQuality=7", http.StatusOK, "[]")
	})
	t.Run("a run's figures are its summary's, and the margin is the config's", func(t *testing.T) {
		g := get[api.Fleet](t, d, "/fleet", api.FleetRequest{RunFilter: model.RunFilter{Game: []string{"lenient"}}}).Groups[0]
		whole := get[api.RunDetail](t, d, "/runs/odd", nil).Summary.Zones[0]
		if !slices.Equal(g.Histogram, whole.Histogram) || g.FrameMS != whole.FrameMS || math.Abs(*g.HitchesPerMinute-whole.Metrics.Pacing.HitchesPerMinute) > 1e-6 ||
			*g.HitchesPerMinute == 0 || g.SlowRuns != 0 {
			t.Errorf("the group is %+v, and its one run %+v", g, whole)
		}
	})
	t.Run("names stay text, and mistakes are named", func(t *testing.T) {
		query := api.EncodeQuery(api.FleetRequest{RunFilter: model.RunFilter{Game: []string{"lenient"}}, By: "label." + hostile}).Encode()
		if body := wantAnswer(t, d, "/fleet?"+query, http.StatusOK, "&lt;script&gt;"); strings.Contains(body, "<script>window") {
			t.Error("a label became markup")
		}
		wantAnswer(t, d, "/fleet?by=label.", http.StatusBadRequest, "label.NAME")
		wantAnswer(t, d, "/api/v1/fleet", http.StatusBadRequest, "choose the game")
		wantAnswer(t, d, page+"&offset=900", http.StatusOK)
	})
	t.Run("a comparison names the GPU that got slower", func(t *testing.T) {
		compare := func(only string) api.Verdict {
			return get[api.Verdict](t, d, "/compare", api.CompareRequest{A: "build=" + schedule.FleetBuild() + only, B: "build=next" + only})
		}
		if v := compare(""); v.Verdict != api.VerdictRegressed || len(v.Regressions) != 1 || v.Regressions[0].GPU != "AMD Radeon RX 6700 XT" || !strings.Contains(v.Headline, "6700 XT") {
			t.Errorf("%s: %+v", v.Headline, v.Regressions)
		}
		for _, only := range []string{",gpu=ANGLE (Intel, Intel(R) Iris(R) Xe Graphics, D3D11)", ",GPU=RTX 3060,setting.r.MotionBlurQuality=3"} {
			if v := compare(only); v.Verdict != api.VerdictPass {
				t.Errorf("%s: %s", only, v.Headline)
			}
		}
		v := get[api.Verdict](t, d, "/compare", api.CompareRequest{A: "build=next,gpu=RTX 3060", B: "build=next,gpu=Iris Xe"})
		if v.Verdict != api.VerdictRegressed {
			t.Errorf("one GPU against another: %s", v.Headline)
		}
	})
}

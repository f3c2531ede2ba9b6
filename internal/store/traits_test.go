package store

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/lib/chipname"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/telemetry"
)

func TestSQLJoinsTheSameSpellingsAsGo(t *testing.T) {
	f := newFixture(t)
	for file, rules := range map[string]chipname.Rules{"gpus.txt": chipname.GPU, "cpus.txt": chipname.CPU} {
		names := append(strings.Split(string(must(os.ReadFile("../lib/chipname/testdata/"+file))), "\n"), "Ünï ? $1 \\1 'x'", " ")
		got := must(collect(t.Context(), f.Store, scanOne[string], "SELECT "+chipKeySQL(rules, "arrayJoin(array"+quoteList(names)+")")))
		same(t, file, got, lists.Map(names, rules.Key))
	}
}

func TestAFleetKeepsEachValueWithItsName(t *testing.T) {
	f := newFixture(t)
	var records []RunRecord
	for i, settings := range []map[string]string{{"a": "1", "b": "", "ü": "ÿ"}, nil, {"b": "2", "ü": "ÿ"}, {"a": "3", "b": "2", "ü": ""}, {"c": ""}} {
		r := nightly(fmt.Sprint("r", i), "n1", 1)
		r.Run.Settings, r.Run.State, r.Run.BudgetMS, r.Run.FrameMS.Count = settings, model.RunEnded, 16, 1
		records = append(records, r)
	}
	f.put(records...)
	fleet := must(f.Fleet(t.Context(), model.RunFilter{}))
	var got []string
	for key, values := range fleet.Traits {
		for value, runs := range values {
			for _, run := range runs {
				if name, isSetting := strings.CutPrefix(key, model.SettingPrefix); isSetting {
					got = append(got, fleet.Runs[run].ID+" "+name+"="+value)
				}
			}
		}
	}
	slices.Sort(got)
	same(t, "settings", got, []string{"r0 a=1", "r0 ü=ÿ", "r2 b=2", "r2 ü=ÿ", "r3 a=3", "r3 b=2"})
}

func TestTraitsSelectRunsAndTheirFindings(t *testing.T) {
	f := newFixture(t)
	a, b, c, d := nightly("a", "n1", 1), nightly("b", "n1", 2), nightly("c", "n1", 3), nightly("d", "n1", 4)
	a.Run.Hardware = telemetry.Hardware{GPU: "NVIDIA GeForce RTX 3060", CPU: "AMD Ryzen 7 5800X 8-Core Processor", Driver: "552.22", OS: "Windows 11"}
	b.Run.Hardware = telemetry.Hardware{GPU: "NVIDIA GeForce RTX 3060/PCIe/SSE2", OS: "Arch Linux"}
	c.Run.Hardware.GPU = "NVIDIA GeForce RTX 3060 Ti"
	a.Run.Labels, b.Run.Labels = map[string]string{"Team-Name": "ai", "site": "x=y"}, map[string]string{"Team-Name": "art"}
	c.Run.Settings = map[string]string{"r.Fog": "1"}
	f.put(a, b, c, d)
	finding := func(run string) model.Finding {
		return model.Finding{Finding: analysis.Finding{ID: "f-" + run, Problem: "p-" + run, Run: run, Game: "keep"}, Time: day(1), EndTime: day(1), Updated: day(1)}
	}
	check(t, f.PutFindings(t.Context(), []model.Finding{finding("a"), finding("c")}))

	want := func(ids string, terms ...string) {
		t.Helper()
		var traits model.Traits
		for i := 0; i < len(terms); i += 2 {
			traits.Add(terms[i], terms[i+1])
		}
		same(t, strings.Join(terms, " "), strings.Join(idsOf(must(f.Runs(t.Context(), model.RunFilter{Traits: traits, Limit: 9}))), ""), ids)
	}
	want("ba", "gpu", "rtx 3060")
	want("cba", "gpu", "rtx 3060", "gpu", "RTX 3060 Ti")
	want("d", "gpu", model.NoValue)
	want("", "gpu", "RTX")
	want("a", "cpu", "Ryzen 7 5800X", "driver", "552.22")
	want("b", "gpu", "RTX 3060", "os", "Arch Linux")
	want("ba", "label.Team-Name", "ai", "label.Team-Name", "art")
	want("ba", "label", "Team-Name")
	want("a", "label.Team-Name", "ai", "label.site", "x=y")
	want("c", "setting.r.Fog", "1")
	want("dba", "setting.r.Fog", "")

	same(t, "GPUs", must(f.Distinct(t.Context(), "gpu", model.RunFilter{})), []string{a.Run.Hardware.GPU, c.Run.Hardware.GPU})
	same(t, "teams", must(f.Distinct(t.Context(), "label.Team-Name", model.RunFilter{})), []string{"ai", "art"})
	same(t, "labels", must(f.Distinct(t.Context(), "label", model.RunFilter{})), []string{"Team-Name=ai", "Team-Name=art", "site=x=y"})
	ti := model.Traits{GPU: []string{"RTX 3060 Ti"}}
	found := must(f.Findings(t.Context(), model.FindingFilter{Traits: ti}))
	same(t, "findings", lists.Map(found, func(f model.Finding) string { return f.ID }), []string{"f-c"})
	problems := must(f.Problems(t.Context(), model.ProblemFilter{Traits: ti}))
	same(t, "selected runs", lists.Map(problems, func(p ProblemRecord) int { return len(p.SelectedRunKeys) }), []int{0, 1})
}

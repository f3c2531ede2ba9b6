package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/chipname"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
)

// traitSQL is the value in run_records of hardware, a label or a setting.
func traitSQL(key string) (expression string, known bool) {
	if slices.Contains([]string{model.TraitGPU, model.TraitCPU, model.TraitDriver, model.TraitOS}, key) {
		return "hardware[" + quote(key) + "]", true
	}
	if name, isLabel := strings.CutPrefix(key, model.LabelPrefix); isLabel {
		return "labels[" + quote(name) + "]", true
	}
	name, isSetting := strings.CutPrefix(key, model.SettingPrefix)
	return "settings[" + quote(name) + "]", isSetting
}

// chipKeySQL does to an expression what the rules' Key does to a name.
func chipKeySQL(rules chipname.Rules, name string) string {
	if len(rules) == 0 {
		return name
	}
	groups := strings.NewReplacer("${1}", `\1`, "${2}", `\2`)
	name = "lower(" + name + ")"
	for _, rule := range rules {
		name = fmt.Sprintf("replaceRegexpAll(%s, %s, %s)", name, quote(rule.Pattern.String()), quote(groups.Replace(rule.With)))
	}
	return name
}

// orEmpty lets model.NoValue match a run that has no value.
func orEmpty(values []string) []string {
	if slices.Contains(values, model.NoValue) {
		return append(slices.Clone(values), "")
	}
	return values
}

// traits adds the conditions on run_records that t stands for.
func (w *where) traits(t model.Traits) {
	w.in("machine", orEmpty(t.Machine))
	w.trait(model.TraitGPU, t.GPU)
	w.trait(model.TraitCPU, t.CPU)
	w.trait(model.TraitDriver, t.Driver)
	w.trait(model.TraitOS, t.OS)
	w.named(model.LabelPrefix, t.Label)
	w.named(model.SettingPrefix, t.Setting)
}

func (w *where) trait(key string, values []string) {
	column, _ := traitSQL(key)
	rules := model.SpellingsOf(key)
	if len(rules) == 0 || len(values) == 0 {
		w.in(column, orEmpty(values))
		return
	}
	// The rules then run once for each spelling, and not for each run.
	*w = append(*w, fmt.Sprintf("%[1]s IN (SELECT arrayJoin(arrayFilter(spelling -> %s IN %s, groupUniqArray(%[1]s))) FROM run_records)",
		column, chipKeySQL(rules, "spelling"), quoteList(lists.Map(orEmpty(values), rules.Key))))
}

func (w *where) named(prefix string, terms []string) {
	accepted := map[string][]string{}
	for _, term := range terms {
		name, value, hasValue := strings.Cut(term, "=")
		if hasValue {
			accepted[name] = append(accepted[name], value)
		} else {
			column, _ := traitSQL(prefix + name)
			*w = append(*w, column+" != ''")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(accepted)) {
		w.trait(prefix+name, accepted[name])
	}
}

// ofRunsWith keeps the rows of another table whose run has the traits.
func (w *where) ofRunsWith(t model.Traits) {
	if t.Narrows() {
		var runs where
		runs.traits(t)
		*w = append(*w, "run_id IN (SELECT run_id FROM run_records FINAL WHERE "+runs.String()+")")
	}
}

// traitValues lists a trait's values among some runs, each by its commonest spelling.
func (s *Store) traitValues(ctx context.Context, key string, f model.RunFilter) ([]string, error) {
	column, _ := traitSQL(key)
	return collect(ctx, s, scanOne[string], fmt.Sprintf(`SELECT argMin(spelling, (-runs, spelling)) AS name FROM (
			SELECT %s AS spelling, toInt64(count()) AS runs FROM run_records FINAL WHERE %s AND spelling != '' GROUP BY spelling)
		GROUP BY %s ORDER BY name %s`, column, runsWhere(f), chipKeySQL(model.SpellingsOf(key), "spelling"), page(f.Limit, f.Offset)))
}

package model

import (
	"strings"

	"github.com/telemd/telemd/internal/lib/chipname"
)

// A trait is something said of a run that can set it apart from others: one of
// these keys, a field of its series, or a prefix with a label's or a setting's name.
const (
	TraitGPU     = "gpu"
	TraitCPU     = "cpu"
	TraitDriver  = "driver"
	TraitOS      = "os"
	TraitDevice  = "device"
	TraitMachine = "machine"

	LabelPrefix   = "label."
	SettingPrefix = "setting."
)

// NoValue stands for the empty value of a trait where that cannot be sent, as in a page's form.
const NoValue = "(none)"

// Traits selects runs by what they were played on and with. A field matches any
// of its values, and GPU and CPU any spelling of them. Label and Setting hold
// NAME=VALUE, or NAME for any value; every name must match one of its values.
type Traits struct {
	Machine []string `json:"machine,omitempty"`
	GPU     []string `json:"gpu,omitempty"`
	CPU     []string `json:"cpu,omitempty"`
	Driver  []string `json:"driver,omitempty"`
	OS      []string `json:"os,omitempty"`
	Label   []string `json:"label,omitempty"`
	Setting []string `json:"setting,omitempty"`
}

// Narrows reports whether any field is set.
func (t Traits) Narrows() bool {
	return len(t.Machine)+len(t.GPU)+len(t.CPU)+len(t.Driver)+len(t.OS)+len(t.Label)+len(t.Setting) > 0
}

// Add accepts a further value for a key such as gpu or label.team. It reports whether the key is one of its own.
func (t *Traits) Add(key, value string) bool {
	key, value = Undot(key, value)
	field := map[string]*[]string{
		TraitMachine: &t.Machine, TraitGPU: &t.GPU, TraitCPU: &t.CPU, TraitDriver: &t.Driver, TraitOS: &t.OS, "label": &t.Label, "setting": &t.Setting,
	}[key]
	if field != nil {
		*field = append(*field, value)
	}
	return field != nil
}

// Undot turns label.team and ai into label and team=ai, and likewise a setting. It leaves any other key as it is.
func Undot(key, value string) (string, string) {
	if family, name, _ := strings.Cut(key, "."); name != "" && (family+"." == LabelPrefix || family+"." == SettingPrefix) {
		return family, name + "=" + value
	}
	return key, value
}

// SpellingsOf returns the rules that join the spellings of a trait's value. Most traits have none.
func SpellingsOf(trait string) chipname.Rules {
	switch trait {
	case TraitGPU:
		return chipname.GPU
	case TraitCPU:
		return chipname.CPU
	}
	return nil
}

// Package chipname reduces the names that tools give a GPU or a CPU to one key
// for each model. It removes only what is known to say nothing of the model, so
// an unknown spelling makes a group of its own, and never joins a wrong one.
package chipname

import "regexp"

// Rule replaces every match of Pattern, in RE2's syntax. In With, ${1} is the first group.
type Rule struct {
	Pattern *regexp.Regexp
	With    string
}

// Rules apply in order, to a name whose ASCII letters are in lower case. They
// are data so that the store can apply the same ones in SQL.
type Rules []Rule

// Key is equal for the spellings of one model. With no rules it is the name itself.
func (rules Rules) Key(name string) string {
	if len(rules) == 0 {
		return name
	}
	key := []byte(name)
	for i, c := range key {
		if c >= 'A' && c <= 'Z' {
			key[i] += 'a' - 'A'
		}
	}
	for _, r := range rules {
		key = r.Pattern.ReplaceAll(key, []byte(r.With))
	}
	return string(key)
}

func rule(pattern, with string) Rule { return Rule{regexp.MustCompile(pattern), with} }

var (
	dropMarks  = rule(`\((?:r|tm|c)\)|®|™|\x{a0}`, " ")
	oneSpace   = rule(`[\s_]+`, " ")
	trim       = rule(`^ | $`, "")
	dropSpaces = rule(`[ ,()-]+`, "")
)

// GPU knows the spellings of Direct3D, Vulkan, OpenGL, Mesa, ANGLE and lspci.
var GPU = Rules{
	dropMarks, oneSpace, trim,

	// Layers that wrap the name of the GPU beneath them.
	rule(`^angle \([^,]+, (?:angle metal renderer: )?(.+), [^,()]+\)$`, "${1}"),
	rule(`^(?:angle|d3d12|(?:zink )?vulkan [\d.]+) ?\((.+)\)$`, "${1}"),
	rule(` direct3d\w+(?: vs [\d ]+ ps \d \d)?|/(?:pcie|pci|agp|integrated)(?:/sse2)?| opengl engine| \(rev \w+\)`, ""),
	// lspci names the vendor, the chip and then the product.
	rule(`^(?:advanced micro devices, inc\. \[amd/ati\]|(nvidia|intel) corporation)`, "${1}"),
	rule(`^[^\[]*\[([^\]]*(?:\d\d|iris xe)[^\]]*)\]$`, "${1}"),

	// Mesa adds the chip and its own versions. The chip stays for now, marked by a tilde.
	rule(`\((?:radv|nvk|aco) (\w+)(?: \w+)?\)`, "~${1}"),
	rule(`\((?:radeonsi, )?(\w+)(?: \w+)?, [^()]*(?:llvm|drm)[^()]*\)`, "~${1}"),
	rule(`\((\w+ gt[\d.]+f?|dg[12]|bmg g\d+|mtl|arl|lnl|g1\d[a-z] \w+|0x[0-9a-f]+|nvidia proprietary)\)`, "~${1}"),
	rule(` ?\((?:llvm|aco)[^()]*\)`, ""),
	rule(`^(?:mesa (?:dri )?)?(intel +xe|intel +iris +xe) `, "iris xe "),
	// A name with a model needs no chip. "Radeon Graphics" is many GPUs, which only the chip tells apart.
	rule(`^([^~]*(?:\d|iris xe|radeon vii)[^~]*)~.*$`, "${1}"),
	rule(`^(?:amd )*(?:custom gpu 0405|(?:radv |radeon +graphics ~)?vangogh(?: ~vangogh)?) *$`, "vangogh"),

	rule(`\b(?:laptop gpu|mobile / max-q|mobile)\b`, "laptop"),
	rule(`(iris xe +graphics) family`, "${1}"),
	rule(`with max-q design`, "max-q"),
	rule(`^mesa (?:dri )?|\b(?:graphics|series|lite hash rate)\b`, " "),
	oneSpace, trim,
	// A brand goes only where the rest implies it: a GeForce 610M is no Radeon 610M.
	rule(`^(?:(?:nvidia|amd|ati|intel) )+(\w)`, "${1}"),
	rule(`^(?:geforce (rtx|gtx|gts?|mx)|radeon (rx|r[579]\b|vega))`, "${1}${2}"),
	dropSpaces,
}

// CPU knows the brand strings of x86 processors, whole or cut short.
var CPU = Rules{
	dropMarks, oneSpace, trim,
	rule(`^(?:genuineintel|authenticamd)\||^\d+th gen `, ""),
	rule(` (?:with|w/) radeon.*$| ?@ ?[\d.]+ ?ghz| (?:\d+|dual|quad|six|eight|twelve)-cores?\b| (?:cpu|processor)\b`, ""),
	rule(`^(?:(?:intel|amd) )?(?:core (i\d)|(\w))`, "${1}${2}"),
	dropSpaces,
}

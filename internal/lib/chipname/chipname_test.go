package chipname

import (
	"os"
	"strings"
	"testing"
)

// Each paragraph of a file is one model, and each of its lines a spelling.
func TestSpellingsShareAKeyAndModelsDoNot(t *testing.T) {
	for file, rules := range map[string]Rules{"testdata/gpus.txt": GPU, "testdata/cpus.txt": CPU} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		taken := map[string]string{"": "no name"}
		for model := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
			spellings := strings.Split(model, "\n")
			key := rules.Key(spellings[0])
			if other, clash := taken[key]; clash {
				t.Errorf("%q and %q are both %q", spellings[0], other, key)
			}
			taken[key] = spellings[0]
			for _, name := range spellings[1:] {
				if got := rules.Key(name); got != key {
					t.Errorf("%q is %q, but %q is %q", name, got, spellings[0], key)
				}
			}
		}
	}
}

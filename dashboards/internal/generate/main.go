// Command generate writes the dashboards' JSON and the example alert rules.
// They are committed, so that telemd serves them without linking Grafana's SDK.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(2)
	}
}

func write() error {
	files, err := generate()
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each file's content by its path within the dashboards folder.
func generate() (map[string][]byte, error) {
	rules, err := alertRules()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"alert-rules.yaml": rules}
	for _, builder := range []*dashboard.DashboardBuilder{
		playtest(), fleet(), runDetail(), hitches(), tiers(), spawns(), gpu(), deck(), nightly(), health(), overview(),
	} {
		built, err := builder.Build()
		if err != nil {
			return nil, err
		}
		correctDefaults(&built)
		if files["json/"+*built.Uid+".json"], err = encode(built); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// encode goes by way of plain values, to sort the keys and to undo the SDK's escaping of & and <.
func encode(built dashboard.Dashboard) ([]byte, error) {
	plain, err := convert[any](built)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(plain)
	return out.Bytes(), err
}

func convert[To any](from any) (to To, err error) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, &to)
	}
	return to, err
}

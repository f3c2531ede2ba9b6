package main

import (
	"bytes"
	"cmp"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/internal/grafana/panelquery"
)

const maxLagSeconds = 60

// rule fires for each number of its query that is above a limit.
type rule struct {
	uid, title, summary string
	query               query
	above               float64
	// pending is how long it must stay above, and window how many seconds back the query looks.
	pending string
	window  int
	// onError is Alerting for the one rule that reports telemd being down.
	onError string
}

func rules() []rule {
	return []rule{
		{
			uid: "telemd-over-budget", title: "A live game is over its frame budget", above: 105, pending: "1m", window: 60,
			summary: "{{ $labels.run }} on {{ $labels.device }} has had its p95 over budget for a minute.",
			query:   query{Kind: "live", Metrics: []string{"p95_of_budget"}},
		},
		{
			uid: "telemd-critical-finding", title: "Critical findings in the last ten minutes", pending: "0s", window: 600,
			summary: "{{ $labels.rule }} in {{ $labels.game }} on {{ $labels.device }}.",
			query:   query{Kind: "findings", Filter: map[string][]string{"severity": {"critical"}}},
		},
		{
			uid: "telemd-nightly-regressed", title: "The newest nightly build regressed", pending: "0s", window: 7 * 24 * 3600,
			summary: "The gate fails for {{ $labels.game }} {{ $labels.branch }}.",
			query:   query{Kind: "builds", Metrics: []string{"regressions"}},
		},
		{
			uid: "telemd-lagging", title: "telemd is falling behind", above: maxLagSeconds, pending: "5m", window: 60,
			summary: "Batches have waited over a minute to be stored.",
			query:   statusOf("lag"),
		},
		{
			uid: "telemd-unwell", title: "telemd reports a problem, or does not answer", pending: "2m", window: 60, onError: "Alerting",
			summary: "See the telemd health dashboard.",
			query:   statusOf("problems"),
		},
	}
}

type object = map[string]any

func (r rule) provisioned() (object, error) {
	r.query.Format = panelquery.FormatNumbers
	model, err := target(r.query).model()
	condition := object{"evaluator": object{"type": "gt", "params": []float64{r.above}}}
	return object{
		"uid": r.uid, "title": r.title, "for": r.pending, "annotations": object{"summary": r.summary},
		// No games and no findings are good news.
		"noDataState": "OK", "execErrState": cmp.Or(r.onError, "OK"),
		"condition": "B",
		"data": []object{
			{"refId": "A", "datasourceUid": "telemd", "queryType": r.query.Kind, "relativeTimeRange": object{"from": r.window, "to": 0}, "model": model},
			{"refId": "B", "datasourceUid": "__expr__", "model": object{"refId": "B", "type": "threshold", "expression": "A", "conditions": []object{condition}}},
		},
	}, err
}

func alertRules() ([]byte, error) {
	var all []object
	for _, r := range rules() {
		provisioned, err := r.provisioned()
		if err != nil {
			return nil, err
		}
		all = append(all, provisioned)
	}
	out := bytes.NewBufferString("# Example alert rules for Grafana, on the data source whose uid is telemd.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := encoder.Encode(object{"apiVersion": 1, "groups": []object{{"name": "telemd", "folder": "telemd", "interval": "30s", "rules": all}}})
	return out.Bytes(), err
}

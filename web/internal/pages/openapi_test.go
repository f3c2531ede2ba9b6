package pages_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/madeup"
)

type schema struct {
	Ref                  string             `json:"$ref"`
	Type                 any                `json:"type"`
	Items                *schema            `json:"items"`
	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	OneOf                []*schema          `json:"oneOf"`
}

type document struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Content map[string]struct{ Schema *schema }
		}
	}
	Components struct{ Schemas map[string]*schema }
}

// misfit says where a JSON value departs from a schema, or nothing.
func (doc document) misfit(value any, s *schema, path string) string {
	switch {
	case s == nil:
		return path + " is not described"
	case s.Ref != "":
		return doc.misfit(value, doc.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")], path)
	case len(s.OneOf) > 0 && value == nil:
		return doc.misfit(value, s.OneOf[1], path)
	case len(s.OneOf) > 0:
		return doc.misfit(value, s.OneOf[0], path)
	case s.Type == nil:
		return ""
	}
	kind, inner := "null", ""
	switch value := value.(type) {
	case string:
		kind = "string"
	case bool:
		kind = "boolean"
	case float64:
		kind = "number"
		if s.Type == "integer" && value == float64(uint64(value)) {
			kind = "integer"
		}
	case []any:
		kind = "array"
		for i := 0; i < len(value) && inner == ""; i++ {
			inner = doc.misfit(value[i], s.Items, path+"[]")
		}
	case map[string]any:
		kind = "object"
		for key, field := range value {
			described := s.AdditionalProperties
			if described == nil {
				described = s.Properties[key]
			}
			inner += doc.misfit(field, described, path+"."+key)
		}
	}
	if !strings.Contains(fmt.Sprint(s.Type), kind) {
		return fmt.Sprintf("%s is %s, not %v. ", path, kind, s.Type)
	}
	return inner
}

// checkOpenAPI holds the document against what the daemon really answers,
// which must have the runs of TestPages.
func checkOpenAPI(t *testing.T, d *daemontest.Daemon, finding string) {
	doc := get[document](t, d, "/openapi.json", nil)
	if err := d.Client.PutExperiment(t.Context(), madeup.Tune("described", "spiky")); err != nil {
		t.Fatal(err)
	}
	fill := strings.NewReplacer("/runs/{id}", "/runs/spiky", "/experiments/{id}", "/experiments/described", "{id}", finding, "{frame}", "1234", "{entity}", "9223372036854775809")
	queries := map[string]string{"/digest": "?game=keep", "/gate": "?game=keep&build=n8", "/compare": "?a=n7&b=n8", "/values": "?field=zone", "/timelines": "?limit=2&stat=gpu*"}
	checked := 0
	for path, operations := range doc.Paths {
		answer := operations["get"].Responses["200"].Content["application/json"].Schema
		if address := fill.Replace(path); answer != nil && !strings.Contains(address, "{") {
			var value any
			if err := json.Unmarshal([]byte(wantAnswer(t, d, "/api/v1"+address+queries[path], http.StatusOK)), &value); err != nil {
				t.Fatal(err)
			}
			if misfit := doc.misfit(value, answer, path); misfit != "" {
				t.Error(misfit)
			}
			checked++
		}
	}
	if checked < 20 {
		t.Errorf("only %d routes were checked", checked)
	}

	declared, err := os.ReadFile("../view/api.d.ts")
	if err != nil {
		t.Fatal(err)
	}
	for _, shape := range regexp.MustCompile(`export interface (\w+) \{([^}]*)\}`).FindAllStringSubmatch(string(declared), -1) {
		// A name that two packages have comes with its package's.
		s := cmp.Or(doc.Components.Schemas[shape[1]], doc.Components.Schemas["analysis."+shape[1]])
		for _, field := range regexp.MustCompile(`(\w+)\??:`).FindAllStringSubmatch(shape[2], -1) {
			if s == nil || s.Properties[field[1]] == nil {
				t.Errorf("the scripts read %s.%s, which the API does not have", shape[1], field[1])
			}
		}
	}
}

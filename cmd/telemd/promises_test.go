package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/types"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"golang.org/x/tools/go/packages"

	"github.com/telemd/telemd/internal/daemon/config"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

var release = flag.String("release", "", "record today's public names as those of this release")

// TestReleasedNamesRemain fails when a name that users' programs may rely on
// goes missing, or changes its type. Each file in testdata/released lists a
// release's names, and is never edited.
func TestReleasedNamesRemain(t *testing.T) {
	d := daemontest.Start(t)
	today := slices.Concat(goNames(t), cNames(t), flagNames(commandModel().Node), configKeys("config ", reflect.TypeFor[config.Config]()),
		apiNames(t, d.URL()), pageNames(t, d.URL()), viewColumns(d))
	slices.Sort(today)
	if *release != "" {
		writeTestFile(t, filepath.Join("testdata", "released", *release+".txt"), strings.Join(slices.Compact(today), "\n")+"\n")
	}
	releases, _ := filepath.Glob(filepath.Join("testdata", "released", "*.txt"))
	if len(releases) == 0 {
		t.Fatal("no release is recorded")
	}
	for _, path := range releases {
		for name := range strings.Lines(readTestFile(t, path)) {
			if _, found := slices.BinarySearch(today, strings.TrimSpace(name)); !found {
				t.Errorf("%s promises: %s", filepath.Base(path), name)
			}
		}
	}
}

func goNames(t *testing.T) (names []string) {
	const module = "github.com/telemd/telemd/"
	var patterns []string
	for _, folder := range strings.Fields("analysis dashboards ingest sdk sim telemetry web") {
		patterns = append(patterns, module+folder+"/...")
	}
	listed, err := packages.Load(&packages.Config{Mode: packages.NeedName}, patterns...)
	if err != nil {
		t.Fatal(err)
	}
	var public []string
	for _, p := range listed {
		if !strings.Contains(p.PkgPath, "/internal/") {
			public = append(public, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("cannot load the public packages: ", err)
	}
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			names = append(names, declared("go "+strings.TrimPrefix(p.PkgPath, module), p.Types.Scope().Lookup(name))...)
		}
	}
	return names
}

// declared lists an exported object with its type, or a type with its fields and methods.
func declared(owner string, object types.Object) []string {
	if !object.Exported() {
		return nil
	}
	name := owner + "." + object.Name()
	if _, isType := object.(*types.TypeName); !isType {
		return []string{name + " " + typeText(object.Type())}
	}
	names := []string{name}
	if types.Comparable(object.Type()) {
		names = append(names, name+" comparable")
	}
	switch shape := object.Type().Underlying().(type) {
	case *types.Struct:
		for field := range shape.Fields() {
			names = append(names, declared(name, field)...)
		}
	case *types.Interface:
		// A further method would break users' implementations.
		names = append(names, fmt.Sprintf("%s has %d methods", name, shape.NumMethods()))
		for method := range shape.Methods() {
			names = append(names, declared(name, method)...)
		}
	default:
		names = append(names, name+" "+typeText(shape))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		names = append(names, declared(name, method.Obj())...)
	}
	return names
}

// typeText leaves out the names of parameters, which no caller depends on.
func typeText(t types.Type) string {
	signature, isFunc := t.(*types.Signature)
	if !isFunc {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) string {
		var each []string
		for v := range tuple.Variables() {
			each = append(each, typeText(v.Type()))
		}
		return "(" + strings.Join(each, ", ") + ")"
	}
	if signature.Variadic() {
		return "variadic func" + list(signature.Params()) + list(signature.Results())
	}
	return "func" + list(signature.Params()) + list(signature.Results())
}

// cNames lists the C header's functions, and its structs' fields by position.
func cNames(t *testing.T) (names []string) {
	header := readTestFile(t, filepath.Join(testenv.Root(t), "sdk", "cpp", "include", "telemd", "telemd.h"))
	header = regexp.MustCompile(`(?s)/\*.*?\*/`).ReplaceAllString(header, "")
	for _, function := range regexp.MustCompile(`(?m)^\w[\w *]*\btelemd_\w+\([^)]*\)`).FindAllString(header, -1) {
		names = append(names, "c "+strings.Join(strings.Fields(function), " "))
	}
	for _, body := range regexp.MustCompile(`struct (\w+) \{([^}]*);\s*\}`).FindAllStringSubmatch(header, -1) {
		for i, field := range strings.Split(body[2], ";") {
			names = append(names, fmt.Sprintf("c %s field %d: %s", body[1], i, strings.Join(strings.Fields(field), " ")))
		}
	}
	return names
}

func flagNames(command *kong.Node) []string {
	names := []string{"command " + command.FullPath()}
	for _, f := range command.Flags {
		for _, spelling := range append([]string{f.Name}, f.Aliases...) {
			names = append(names, "command "+command.FullPath()+" --"+spelling)
		}
		for _, variable := range f.Envs {
			names = append(names, "command "+command.FullPath()+" $"+variable)
		}
	}
	for _, child := range command.Children {
		names = append(names, flagNames(child)...)
	}
	return names
}

func configKeys(prefix string, t reflect.Type) (names []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return configKeys(prefix, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			switch key, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
			case option == "inline":
				names = append(names, configKeys(prefix, field.Type)...)
			case key != "" && key != "-":
				names = append(append(names, prefix+key), configKeys(prefix+key+".", field.Type)...)
			}
		}
	}
	return names
}

type jsonSchema struct {
	Ref                         string `json:"$ref"`
	Properties                  map[string]*jsonSchema
	Items, AdditionalProperties *jsonSchema
	OneOf                       []*jsonSchema
}

// apiNames lists the API's routes, with their parameters and JSON keys.
func apiNames(t *testing.T, url string) (names []string) {
	type content struct {
		Content map[string]struct{ Schema *jsonSchema }
	}
	var document struct {
		Paths map[string]map[string]struct {
			Parameters  []struct{ Name string }
			RequestBody content
			Responses   map[string]content
		}
		Components struct{ Schemas map[string]*jsonSchema }
	}
	if err := json.Unmarshal([]byte(fetch(t, url+"/api/v1/openapi.json")), &document); err != nil {
		t.Fatal(err)
	}
	var addKeys func(prefix string, schema *jsonSchema, within []string)
	addKeys = func(prefix string, schema *jsonSchema, within []string) {
		if schema == nil || slices.Contains(within, schema.Ref) {
			return
		}
		if schema.Ref != "" {
			addKeys(prefix, document.Components.Schemas[filepath.Base(schema.Ref)], append(slices.Clip(within), schema.Ref))
		}
		for _, part := range slices.Concat(schema.OneOf, []*jsonSchema{schema.Items, schema.AdditionalProperties}) {
			addKeys(prefix, part, within)
		}
		for key, value := range schema.Properties {
			names = append(names, prefix+"."+key)
			addKeys(prefix+"."+key, value, within)
		}
	}
	for path, operations := range document.Paths {
		for method, operation := range operations {
			route := "api " + strings.ToUpper(method) + " " + path
			names = append(names, route)
			for _, parameter := range operation.Parameters {
				names = append(names, route+" ?"+parameter.Name)
			}
			addKeys(route+" takes ", operation.RequestBody.Content["application/json"].Schema, nil)
			addKeys(route+" gives ", operation.Responses["200"].Content["application/json"].Schema, nil)
		}
	}
	return names
}

// pageNames lists which of the addresses that people link to are served.
func pageNames(t *testing.T, url string) (names []string) {
	const unserved = "there is no page at this address"
	if !strings.Contains(fetch(t, url+"/nowhere"), unserved) {
		t.Fatalf("a missing page no longer says %q", unserved)
	}
	for _, path := range strings.Fields(`/ /runs /runs/id /runs/id/frames/1 /findings /findings/id /builds /builds/game/build /build
		/compare /map /sql /import /status /signin /healthz /readyz /metrics`) {
		if !strings.Contains(fetch(t, url+path), unserved) {
			names = append(names, "page "+path)
		}
	}
	return names
}

func viewColumns(d *daemontest.Daemon) (names []string) {
	for _, row := range d.SQL(`SELECT table, name, type FROM system.columns WHERE database = currentDatabase()
		AND table IN (SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View')`) {
		names = append(names, fmt.Sprintf("view %s.%s %s", row...))
	}
	return names
}

func fetch(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func readTestFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

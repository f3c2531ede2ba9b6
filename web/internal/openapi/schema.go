package openapi

import (
	"encoding/json"
	"path"
	"reflect"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/api"
)

// schemas turns Go types into JSON Schema, and keeps each named struct once.
type schemas struct {
	named map[string]Object
	names map[reflect.Type]string
}

func newSchemas() *schemas {
	return &schemas{named: map[string]Object{}, names: map[reflect.Type]string{}}
}

func (s *schemas) of(t reflect.Type) Object {
	switch t {
	case reflect.TypeFor[time.Time]():
		return Object{"type": "string", "format": "date-time"}
	case reflect.TypeFor[api.Samples]():
		return Object{"type": "array", "items": Object{"type": []string{"number", "null"}}}
	case reflect.TypeFor[json.RawMessage]():
		return Object{}
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return Object{"type": "string"}
	case t.Kind() == reflect.Bool:
		return Object{"type": "boolean"}
	case zero.CanInt():
		return Object{"type": "integer"}
	case zero.CanUint():
		return Object{"type": "integer", "minimum": 0}
	case zero.CanFloat():
		return Object{"type": "number"}
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem())
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return Object{"type": "array", "items": s.of(t.Elem())}
	case t.Kind() == reflect.Map:
		return Object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case t.Kind() == reflect.Struct && t.Name() == "":
		return s.object(t)
	case t.Kind() == reflect.Struct:
		return Object{"$ref": "#/components/schemas/" + s.name(t)}
	}
	return Object{}
}

// name registers a struct. Those of package api keep their own names; others
// take their package's first, since several packages have a Run or a Finding.
func (s *schemas) name(t reflect.Type) string {
	if name, known := s.names[t]; known {
		return name
	}
	name := t.Name()
	if pkg := path.Base(t.PkgPath()); pkg != "api" && pkg != "model" {
		name = pkg + "." + name
	}
	s.names[t] = name
	s.named[name] = s.object(t)
	return name
}

func (s *schemas) object(t reflect.Type) Object {
	properties := Object{}
	for _, field := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "-" || !field.IsExported() || field.Anonymous && key == "" {
			continue
		}
		if key == "" {
			key = field.Name
		}
		schema := s.of(field.Type)
		if field.Type.Kind() == reflect.Pointer && !strings.Contains(options, "omit") {
			schema = Object{"oneOf": []Object{schema, {"type": "null"}}}
		}
		properties[key] = schema
	}
	return Object{"type": "object", "properties": properties}
}

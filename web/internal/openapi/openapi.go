// Package openapi describes routes in OpenAPI 3.1 by reflection on their
// types, so that the document cannot drift from the code.
package openapi

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/api"
)

// Route is what the document says of one call.
type Route struct {
	// Path has :name for each parameter.
	Method, Path, Summary, Role string
	// Query, Body and Response may be nil.
	Query, Body, Response reflect.Type
	// BodyTypes and ResponseTypes list media types whose content is not described.
	BodyTypes, ResponseTypes []string
}

// Object is a JSON object of the document.
type Object = map[string]any

// Document describes routes that are served under prefix.
func Document(prefix, version string, routes []Route) Object {
	types := newSchemas()
	paths := map[string]Object{}
	for _, route := range routes {
		path, parameters := pathParameters(route.Path)
		if paths[path] == nil {
			paths[path] = Object{}
		}
		paths[path][strings.ToLower(route.Method)] = operation(route, parameters, types)
	}
	return Object{
		"openapi": "3.1.0",
		"info": Object{
			"title": "telemd", "version": version,
			"description": "Keys are only ever added. Repeat a query key to give several values. A daemon on loopback needs no token.",
		},
		"servers":  []Object{{"url": prefix}},
		"security": []Object{{}, {"token": []string{}}},
		"paths":    paths,
		"components": Object{
			"schemas":         types.named,
			"securitySchemes": Object{"token": Object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func pathParameters(route string) (path string, parameters []Object) {
	parts := strings.Split(route, "/")
	for i, part := range parts {
		if rest, isParameter := strings.CutPrefix(part, ":"); isParameter {
			name, _, _ := strings.Cut(rest, ".")
			parts[i] = "{" + name + "}" + rest[len(name):]
			parameters = append(parameters, Object{"name": name, "in": "path", "required": true, "schema": Object{"type": "string"}})
		}
	}
	return strings.Join(parts, "/"), parameters
}

func operation(route Route, parameters []Object, types *schemas) Object {
	if route.Query != nil {
		fields := api.QueryFields(route.Query)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			parameters = append(parameters, Object{"name": name, "in": "query", "schema": types.of(fields[name].Type)})
		}
	}
	op := Object{
		"operationId": strings.ToLower(route.Method) + strings.NewReplacer("/:", "_by_", "/", "_", ".", "_").Replace(route.Path),
		"summary":     route.Summary,
		"description": "With tokens on, this needs the " + route.Role + " role.",
		"responses": Object{
			"200":     Object{"description": "Success", "content": content(route.Response, route.ResponseTypes, types)},
			"default": Object{"description": "A refusal, with its cause", "content": content(reflect.TypeFor[api.Error](), nil, types)},
		},
	}
	if len(parameters) > 0 {
		op["parameters"] = parameters
	}
	if body := content(route.Body, route.BodyTypes, types); len(body) > 0 {
		op["requestBody"] = Object{"required": true, "content": body}
	}
	return op
}

func content(asJSON reflect.Type, others []string, types *schemas) Object {
	media := Object{}
	for _, name := range others {
		media[name] = Object{}
	}
	if asJSON != nil && (asJSON.Kind() != reflect.Struct || asJSON.NumField() > 0) {
		media["application/json"] = Object{"schema": types.of(asJSON)}
	}
	return media
}

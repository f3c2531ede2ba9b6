// Package yamlerr words the YAML library's errors for users.
package yamlerr

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	unknownKey = regexp.MustCompile(`^(line \d+): field (.*) not found in type (\S+)$`)
	wrongType  = regexp.MustCompile("^(line \\d+): cannot unmarshal !!(\\w+)( `.*`)? into (.+)$")
)

// Restate words an error in decoding into a value without Go's type names.
func Restate(err error, into any) error {
	var wrong *yaml.TypeError
	if !errors.As(err, &wrong) {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	lines := slices.Clone(wrong.Errors)
	for i, line := range lines {
		if m := unknownKey.FindStringSubmatch(line); m != nil {
			lines[i] = fmt.Sprintf("%s: unknown key %q; the keys here are %s", m[1], m[2], strings.Join(keysOf(reflect.TypeOf(into), m[3]), ", "))
		} else if m := wrongType.FindStringSubmatch(line); m != nil {
			lines[i] = fmt.Sprintf("%s: the value%s is not %s", m[1], m[3], inWords(m[4]))
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

func inWords(goType string) string {
	switch {
	case goType == "time.Duration":
		return "a length of time with its unit, such as 90s"
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "text"
	case strings.HasPrefix(goType, "int"), strings.HasPrefix(goType, "uint"):
		return "a whole number"
	case strings.HasPrefix(goType, "float"):
		return "a number"
	case strings.HasPrefix(goType, "[]"):
		return "a list"
	}
	return "a set of keys and values"
}

// keysOf finds the struct type with the given name within t, and lists its keys.
func keysOf(t reflect.Type, name string) []string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem(), name)
	case reflect.Struct:
	default:
		return nil
	}
	var keys []string
	for field := range t.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case !field.IsExported() && !field.Anonymous:
		case t.String() != name:
			if found := keysOf(field.Type, name); found != nil {
				return found
			}
		case options == "inline":
			keys = append(keys, keysOf(field.Type, field.Type.String())...)
		case key != "" && key != "-":
			keys = append(keys, key)
		}
	}
	return keys
}

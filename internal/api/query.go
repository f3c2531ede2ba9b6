package api

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/when"
	"github.com/telemd/telemd/internal/model"
)

// QueryFields maps the keys of a request type's URL query, which are its JSON
// keys with embedded structs flattened, to its fields.
func QueryFields(request reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(request) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.Anonymous && key != "" && key != "-" {
			fields[key] = field
		}
	}
	return fields
}

// EncodeQuery spells the fields of a request struct that are set.
func EncodeQuery(request any) url.Values {
	query := url.Values{}
	if request == nil {
		return query
	}
	whole := reflect.Indirect(reflect.ValueOf(request))
	for key, field := range QueryFields(whole.Type()) {
		value := whole.FieldByIndex(field.Index)
		switch {
		case value.IsZero():
		case value.Kind() == reflect.Slice:
			for i := range value.Len() {
				query.Add(key, spell(value.Index(i)))
			}
		default:
			query.Set(key, spell(reflect.Indirect(value)))
		}
	}
	return query
}

func spell(value reflect.Value) string {
	if t, isTime := value.Interface().(time.Time); isTime {
		return t.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value.Interface())
}

// DecodeQuery fills the request struct that into points to. An unknown key is
// an error, since a mistyped filter would otherwise match everything. A time such as 7d counts back from now.
func DecodeQuery(query url.Values, into any, now time.Time) error {
	whole := reflect.ValueOf(into).Elem()
	fields := QueryFields(whole.Type())
	for key, texts := range Undotted(query) {
		field, known := fields[key]
		if !known {
			if len(fields) == 0 {
				return model.Invalid("unknown parameter %.60q; this route takes none", key)
			}
			return model.Invalid("unknown parameter %.60q; use %s", key, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		for _, text := range texts {
			if want := assign(whole.FieldByIndex(field.Index), text, now); want != "" {
				return model.Invalid("%s is %.60q; give %s", key, text, want)
			}
		}
	}
	return nil
}

// assign parses text into a field, or appends it to a slice. If it cannot, it says what it wanted.
func assign(field reflect.Value, text string, now time.Time) (want string) {
	switch kind := field.Kind(); {
	case kind == reflect.String:
		field.SetString(text)
	case kind == reflect.Slice:
		field.Set(reflect.Append(field, reflect.Zero(field.Type().Elem())))
		return assign(field.Index(field.Len()-1), text, now)
	case text == "":
	case kind == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return assign(field.Elem(), text, now)
	case field.Type() == reflect.TypeFor[time.Time]():
		t, err := when.Past(text, now)
		if err != nil {
			return "a time such as " + when.Forms
		}
		field.Set(reflect.ValueOf(t))
	case kind == reflect.Bool:
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return "true or false"
		}
		field.SetBool(truth)
	default:
		return assignNumber(field, text)
	}
	return ""
}

func assignNumber(field reflect.Value, text string) (want string) {
	const whole = "a whole number, 0 or more"
	switch {
	case field.CanFloat():
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return "a number"
		}
		field.SetFloat(number)
	case field.CanUint():
		number, err := strconv.ParseUint(text, 10, field.Type().Bits())
		if err != nil {
			return whole
		}
		field.SetUint(number)
	case field.CanInt():
		number, err := strconv.ParseInt(text, 10, field.Type().Bits())
		if err != nil || number < 0 {
			return whole
		}
		field.SetInt(number)
	default:
		return "it in the request's body"
	}
	return ""
}

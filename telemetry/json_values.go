package telemetry

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
)

// jsonFloat reads a number, a quoted one, "NaN" or null, and writes null for
// what JSON cannot hold.
type jsonFloat float32

func (f *jsonFloat) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*f = jsonFloat(Absent())
		return nil
	}
	v, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 32)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return wrongValue[float32](text)
	}
	*f = jsonFloat(v)
	return nil
}

func (f jsonFloat) MarshalJSON() ([]byte, error) {
	if v := float64(f); !math.IsNaN(v) && !math.IsInf(v, 0) {
		return strconv.AppendFloat(nil, v, 'g', -1, 32), nil
	}
	return []byte("null"), nil
}

// toJSONFloats never returns nil, which would be written as null.
func toJSONFloats(values []float32) []jsonFloat {
	return append([]jsonFloat{}, convert(values, func(v float32) jsonFloat { return jsonFloat(v) })...)
}

func fromJSONFloats(values []jsonFloat) []float32 {
	return convert(values, func(v jsonFloat) float32 { return float32(v) })
}

// jsonUint reads a whole number that may be quoted, or written as 12.0 by a
// language that has only floats.
type jsonUint uint64

func (u *jsonUint) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	v, err := strconv.ParseUint(strings.TrimSuffix(string(bytes.Trim(text, `"`)), ".0"), 10, 64)
	if err != nil {
		return wrongValue[uint64](text)
	}
	*u = jsonUint(v)
	return nil
}

// jsonTexts is a map of text that also takes numbers and booleans, as spelled.
type jsonTexts map[string]string

func (m *jsonTexts) UnmarshalJSON(text []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(text, &raw); err != nil || len(raw) == 0 {
		return err
	}
	*m = make(jsonTexts, len(raw))
	for key, value := range raw {
		switch value[0] {
		case 'n':
		case '{', '[':
			return wrongValue[string](value)
		case '"':
			var s string
			if err := json.Unmarshal(value, &s); err != nil {
				return err
			}
			(*m)[key] = s
		default:
			(*m)[key] = string(value)
		}
	}
	return nil
}

// wrongValue returns the one error type to which encoding/json adds the field's path.
func wrongValue[Want any](text []byte) error {
	return &json.UnmarshalTypeError{Value: "value " + string(text), Type: reflect.TypeFor[Want]()}
}

// fieldPath drops the embedded struct's Go name from the path.
func fieldPath(err *json.UnmarshalTypeError) string {
	return strings.Replace(err.Field, ".Run.", ".", 1)
}

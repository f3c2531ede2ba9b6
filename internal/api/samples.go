package api

import (
	"encoding/json"
	"math"
	"strconv"
)

// Samples are a stat's values. An absent one is NaN here and null in JSON.
type Samples []float32

// MarshalJSON writes each value with the fewest digits that keep it exact.
func (s Samples) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 2+8*len(s)), '[')
	for i, value := range s {
		if i > 0 {
			out = append(out, ',')
		}
		if v := float64(value); math.IsNaN(v) || math.IsInf(v, 0) {
			out = append(out, "null"...)
		} else {
			out = strconv.AppendFloat(out, v, 'g', -1, 32)
		}
	}
	return append(out, ']'), nil
}

// UnmarshalJSON reads null as NaN.
func (s *Samples) UnmarshalJSON(data []byte) error {
	var values []*float32
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	*s = make(Samples, len(values))
	for i, value := range values {
		(*s)[i] = float32(math.NaN())
		if value != nil {
			(*s)[i] = *value
		}
	}
	return nil
}

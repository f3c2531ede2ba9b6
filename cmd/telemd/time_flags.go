package main

import (
	"reflect"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/lib/when"
)

// moment is a flag's time, in which 7d means a week ago.
type moment struct{ Time time.Time }

// timeFlags has the parser read every moment and time.Duration by package when.
func timeFlags(now time.Time) kong.Option {
	past := textMapper(func(text string) (moment, error) {
		t, err := when.Past(text, now)
		return moment{t}, err
	})
	return kong.OptionFunc(func(k *kong.Kong) error {
		if err := past.Apply(k); err != nil {
			return err
		}
		return textMapper(when.Length).Apply(k)
	})
}

func textMapper[T any](parse func(string) (T, error)) kong.Option {
	return kong.TypeMapper(reflect.TypeFor[T](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("time", &text); err != nil {
			return err
		}
		value, err := parse(text)
		target.Set(reflect.ValueOf(value))
		return err
	}))
}

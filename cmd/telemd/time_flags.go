package main

import (
	"errors"
	"reflect"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"github.com/telemd/telemd/internal/lib/when"
)

// moment is a flag's time, in which 7d means a week ago.
type moment struct{ Time time.Time }

// timeFlags has the parser read by package when every moment, time.Duration and float64 of the type seconds.
func timeFlags(now time.Time) kong.Option {
	past := func(text string) (moment, error) {
		t, err := when.Past(text, now)
		return moment{t}, err
	}
	return kong.OptionFunc(func(k *kong.Kong) error {
		return errors.Join(
			kong.TypeMapper(reflect.TypeFor[moment](), textMapper(past)).Apply(k),
			kong.TypeMapper(reflect.TypeFor[time.Duration](), textMapper(when.Length)).Apply(k),
			kong.NamedMapper("seconds", textMapper(seconds)).Apply(k),
		)
	})
}

// seconds reads a number of them, or a length such as 2m.
func seconds(text string) (float64, error) {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number, nil
	}
	length, err := when.Length(text)
	return length.Seconds(), err
}

func textMapper[T any](parse func(string) (T, error)) kong.MapperFunc {
	return func(ctx *kong.DecodeContext, target reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("time", &text); err != nil {
			return err
		}
		value, err := parse(text)
		reflect.Indirect(target).Set(reflect.ValueOf(value))
		return err
	}
}

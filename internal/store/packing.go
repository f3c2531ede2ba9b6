package store

import (
	"math"
	"math/bits"
	"slices"

	"github.com/telemd/telemd/telemetry"
)

// A stat's values in one batch are stored as 32-bit words, and come back bit
// for bit. Each value becomes a whole number: itself times a power of ten if
// all of the batch's are short decimals, as timings and counts mostly are, and
// otherwise its float's bits.
//
//	word 0   the least of the numbers
//	word 1   the layout: width in the low byte, scale in the next, then hasAbsent
//	the rest each number less the least, in width bits, from the low end of each word
//
// Words that are missing at the end are zero. The view stats unpacks the same form in SQL.
const (
	scaleShift = 8
	// hasAbsent says that a number with all width bits set is an absent value.
	hasAbsent = 1 << 16
	// floatBits is the scale of numbers that are a float's bits. Any other is one more than the decimal places.
	floatBits = 0
	// maxDecimal is about where decimals get as fine as floats, and so save nothing.
	maxDecimal = 1<<22 - 1
	// absentNumber marks an absent value while packing. It is no decimal, and as a float it is NaN.
	absentNumber = 1<<31 - 1
)

// powersOfTen are by scale.
var powersOfTen = [...]float64{0, 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}

// packer keeps its working memory between calls.
type packer struct{ numbers []int32 }

// span is the range of the numbers that are present.
type span struct {
	least, greatest int64
	absent          bool
}

// pack appends the packed form of one or more values.
func (p *packer) pack(words []uint32, values []float32) []uint32 {
	first := math.Float32bits(values[0])
	if !slices.ContainsFunc(values, func(v float32) bool { return math.Float32bits(v) != first }) {
		return append(words, first)
	}
	p.numbers = slices.Grow(p.numbers[:0], len(values))[:len(values)]
	scale, s := toNumbers(p.numbers, values)
	if s.least > s.greatest {
		return append(words, first)
	}
	layout, highest := scale<<scaleShift, uint64(s.greatest-s.least)
	if s.absent {
		layout, highest = layout|hasAbsent, highest+1
	}
	width := uint(bits.Len64(highest))
	if width > 24 {
		// Whole words let the column's codec find the values that repeat.
		width = 32
	}
	words = append(words, uint32(s.least), layout|uint32(width))

	at := len(words)
	words = append(words, make([]uint32, (uint(len(values))*width+31)/32+1)...)
	var pending uint64
	var held uint
	least, mask := int32(s.least), uint32(1<<width-1)
	for _, number := range p.numbers {
		code := uint32(number - least)
		if number == absentNumber {
			code = mask
		}
		pending |= uint64(code) << (held & 31)
		held += width
		words[at] = uint32(pending)
		at, pending, held = at+int(held>>5), pending>>(held&32), held&31
	}
	words[at] = uint32(pending)
	// The layout is never zero, so this stops there.
	for words[len(words)-1] == 0 {
		words = words[:len(words)-1]
	}
	return words
}

// toNumbers fills numbers at the smallest scale that loses nothing.
func toNumbers(numbers []int32, values []float32) (scale uint32, s span) {
	for scale = 1; scale < uint32(len(powersOfTen)); scale++ {
		s, exact := toDecimals(numbers, values, float32(powersOfTen[scale]))
		if s.least < -maxDecimal || s.greatest > maxDecimal {
			break
		}
		if exact {
			return scale, s
		}
	}
	s = span{least: math.MaxInt64, greatest: math.MinInt64}
	for i, v := range values {
		if telemetry.IsAbsent(v) {
			numbers[i], s.absent = absentNumber, true
			continue
		}
		numbers[i] = int32(math.Float32bits(v))
		s.least, s.greatest = min(s.least, int64(numbers[i])), max(s.greatest, int64(numbers[i]))
	}
	return floatBits, s
}

// toDecimals stops at the first value that would not come back as it is. Its division in 32 bits is
// several times faster than unpack's product in 64, and up to maxDecimal they agree, as a test shows.
func toDecimals(numbers []int32, values []float32, power float32) (s span, exact bool) {
	// Adding this rounds to a whole number, and leaves that in the float's low bits.
	const rounder = 3 << 22
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	numbers = numbers[:len(values)]
	for i, v := range values {
		rounded := v*power + rounder
		if back := (rounded - rounder) / power; back != v || math.Float32bits(back) != math.Float32bits(v) {
			if !telemetry.IsAbsent(v) {
				return s, false
			}
			numbers[i], s.absent = absentNumber, true
			continue
		}
		number := int32(math.Float32bits(rounded) - math.Float32bits(rounder))
		numbers[i], least, greatest = number, min(least, int64(number)), max(greatest, int64(number))
	}
	s.least, s.greatest = least, greatest
	return s, true
}

// canUnpack reports whether words have a layout that pack writes.
func canUnpack(words []uint32) bool {
	if len(words) < 2 {
		return len(words) == 1
	}
	layout := words[1]
	return uint8(layout) <= 32 && int(uint8(layout>>scaleShift)) < len(powersOfTen) && layout < 2*hasAbsent
}

// unpack fills values with the first of those that were packed.
func unpack(values []float32, words []uint32) {
	if len(words) == 1 {
		for i := range values {
			values[i] = math.Float32frombits(words[0])
		}
		return
	}
	least, layout, words := int32(words[0]), words[1], words[2:]
	width, scale := uint(uint8(layout)), uint8(layout>>scaleShift)
	mask, absent, unit := uint64(1)<<width-1, uint64(math.MaxUint64), 1/powersOfTen[scale]
	if layout&hasAbsent != 0 {
		absent = mask
	}
	var pending uint64
	var held uint
	for i := range values {
		if held < width {
			if len(words) > 0 {
				pending, words = pending|uint64(words[0])<<(held&31), words[1:]
			}
			held += 32
		}
		code := pending & mask
		pending, held = pending>>(width&63), held-width
		switch number := least + int32(code); {
		case code == absent:
			values[i] = telemetry.Absent()
		case scale == floatBits:
			values[i] = math.Float32frombits(uint32(number))
		default:
			values[i] = float32(float64(number) * unit)
		}
	}
}

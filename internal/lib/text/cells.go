package text

import (
	"bytes"

	"github.com/telemd/telemd/internal/lib/lists"
)

// Dialect is how a file separates its cells and writes its decimals.
type Dialect struct {
	Delimiter, Decimal byte
	// mixed means that some columns use one decimal mark and some the other,
	// as when a spreadsheet took those with an NA for text.
	mixed bool
}

// DialectOf guesses the delimiter from a header line. A header with one
// column gets the semicolon, so that a comma below it is read as a decimal mark.
func DialectOf(header []byte) Dialect {
	d, most := Dialect{Delimiter: ';', Decimal: '.'}, 0
	for _, delimiter := range []byte(",;\t|") {
		if n := bytes.Count(header, []byte{delimiter}); n > most {
			d.Delimiter, most = delimiter, n
		}
	}
	return d
}

// Split appends the cells of a line to cells[:0]. Quotes count only where they
// enclose a whole cell, since Unreal and MangoHud write them unescaped.
func (d Dialect) Split(line []byte, cells [][]byte) [][]byte {
	cells = cells[:0]
	for start := 0; ; {
		end := start
		cell, length := d.quoted(line[start:])
		end += length
		if length == 0 {
			for end < len(line) && line[end] != d.Delimiter {
				end++
			}
			cell = line[start:end]
		}
		cells = append(cells, cell)
		if end == len(line) {
			return cells
		}
		start = end + 1
	}
}

// Strings splits a line into trimmed text, without the empty cells at its end.
func (d Dialect) Strings(line []byte) []string { return Strings(Trim(d.Split(line, nil))) }

// Strings returns each cell as String does.
func Strings(cells [][]byte) []string {
	texts := lists.Map(cells, String)
	return texts
}

// Trim drops the empty cells with which a spreadsheet pads a row.
func Trim(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(bytes.TrimSpace(cells[len(cells)-1])) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// quoted returns the content and the length of a well-formed quoted cell at the start of rest.
func (d Dialect) quoted(rest []byte) (cell []byte, length int) {
	if len(rest) == 0 || rest[0] != '"' {
		return nil, 0
	}
	return d.unquote(rest)
}

func (d Dialect) unquote(rest []byte) (cell []byte, length int) {
	escaped := false
	for i := 1; i < len(rest); i++ {
		switch {
		case rest[i] != '"':
		case i+1 < len(rest) && rest[i+1] == '"':
			escaped = true
			i++
		default:
			length = len(rest) - len(bytes.TrimLeft(rest[i+1:], " "))
			if length < len(rest) && rest[length] != d.Delimiter {
				return nil, 0
			}
			if escaped {
				return bytes.ReplaceAll(rest[1:i], []byte(`""`), []byte(`"`)), length
			}
			return rest[1:i], length
		}
	}
	return nil, 0
}

// Package buildcsv reads a series of builds and values from a CSV file, as
// scripts and spreadsheets save one.
package buildcsv

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/lib/text"
)

// Series is one value for each build, in the file's order.
type Series struct {
	Builds []string
	// Values holds the median of the rows of each build.
	Values []float64
	// Notes say what was left out.
	Notes []string
}

type row struct {
	line   int
	fields []string
}

// columns says where the build and the value are, and which row is the first with data.
type columns struct{ build, value, from int }

// maxBytes bounds what a gzipped file can unpack to in memory.
const maxBytes = 256 << 20

const form = "write a header build,value and then one row for each build"

// Read reads a whole file. column names the values' column, if it is not "value".
func Read(r io.Reader, column string) (Series, error) {
	content, err := readText(r)
	if err != nil {
		return Series{}, err
	}
	rows, separator, err := split(content)
	if err != nil {
		return Series{}, err
	}
	at, err := findColumns(rows, column)
	if err != nil {
		return Series{}, err
	}
	return gather(rows, at, separator)
}

func readText(r io.Reader) (string, error) {
	decoded, _, err := text.Decode(r, maxBytes)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(decoded)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("it is not text; save it as a CSV")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "").Replace(string(data)), nil
}

// split cuts rows at the separator that most of them have. A comma is the
// last choice, since it may be a decimal one.
func split(content string) ([]row, rune, error) {
	lines := slices.DeleteFunc(strings.Split(content, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	reader := csv.NewReader(strings.NewReader(content))
	for _, separator := range "\t;|" {
		with := 0
		for _, line := range lines {
			if strings.ContainsRune(strings.TrimSpace(line), separator) {
				with++
			}
		}
		if 2*with > len(lines) {
			reader.Comma = separator
			break
		}
	}
	reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, reader.Comma != '\t'
	var rows []row
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, reader.Comma, nil
		} else if err != nil {
			return nil, 0, fmt.Errorf("%w; %s", err, form)
		}
		for i := range fields {
			fields[i] = text.String([]byte(fields[i]))
		}
		for len(fields) > 0 && fields[len(fields)-1] == "" {
			fields = fields[:len(fields)-1]
		}
		if line, _ := reader.FieldPos(0); len(fields) > 0 {
			rows = append(rows, row{line, fields})
		}
	}
}

func findColumns(rows []row, column string) (columns, error) {
	find := func(r row, name string) int {
		return slices.IndexFunc(r.fields, func(field string) bool { return strings.EqualFold(field, name) })
	}
	name := column
	if name == "" {
		name = "value"
	}
	for i, r := range rows {
		build, value := find(r, "build"), find(r, name)
		if build < 0 && value > 0 {
			build = 0
		}
		if build >= 0 && value >= 0 {
			return columns{build, value, i + 1}, nil
		}
		if build >= 0 && len(r.fields) == 2 && column == "" {
			return columns{build, 1 - build, i + 1}, nil
		}
	}
	first := slices.IndexFunc(rows, func(r row) bool { return len(r.fields) > 1 && looksNumeric(r.fields[len(r.fields)-1]) })
	switch {
	case column != "":
		return columns{}, fmt.Errorf("no column is named %q", column)
	case first < 0:
		return columns{}, errors.New("it has no rows of a build and a number; " + form)
	case len(rows[first].fields) > 2:
		return columns{}, fmt.Errorf("line %d has %d columns and none is named value; choose one with --column", rows[first].line, len(rows[first].fields))
	}
	return columns{0, 1, first}, nil
}

func gather(rows []row, at columns, separator rune) (Series, error) {
	var header []string
	if at.from > 0 && len(rows[at.from-1].fields) > max(at.build, at.value) {
		header = rows[at.from-1].fields
	}
	var data []row
	var texts []string
	var absent []int
	for _, r := range rows[at.from:] {
		switch {
		case slices.Equal(r.fields, header), strings.HasPrefix(r.fields[0], "#") && !looksNumeric(r.fields[len(r.fields)-1]):
		case len(r.fields) > max(len(header), 2) && looksNumeric(r.fields[len(r.fields)-1]):
			return Series{}, fmt.Errorf("line %d has more columns than the header; if its number has a comma, put it in quotes or use a point", r.line)
		case len(r.fields) <= at.value || isAbsent(r.fields[at.value]):
			absent = append(absent, r.line)
		case len(r.fields) <= at.build || r.fields[at.build] == "":
			return Series{}, fmt.Errorf("line %d has a value but no build", r.line)
		default:
			data, texts = append(data, r), append(texts, r.fields[at.value])
		}
	}
	values, bad, err := parseNumbers(texts, separator == ';')
	if err != nil {
		return Series{}, fmt.Errorf("line %d: %w", data[bad].line, err)
	}
	if len(values) == 0 {
		return Series{}, errors.New("it has no values; " + form)
	}
	var s Series
	ofBuild := map[string][]float64{}
	for i, r := range data {
		build := r.fields[at.build]
		if ofBuild[build] == nil {
			s.Builds = append(s.Builds, build)
		}
		ofBuild[build] = append(ofBuild[build], values[i])
	}
	for _, build := range s.Builds {
		s.Values = append(s.Values, lists.Median(ofBuild[build]))
	}
	if len(absent) > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("rows with no value were left out: %d, the first on line %d", len(absent), absent[0]))
	}
	if len(s.Builds) < len(data) {
		s.Notes = append(s.Notes, "a build with several rows counts once, at their median")
	}
	return s, nil
}

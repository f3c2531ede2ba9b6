package setting

import (
	"math"
	"strings"
)

// Nearest returns the name that the user most likely meant. A name that holds
// what was typed, as one does when its prefix was left off, comes first.
func Nearest(typed string, names []string) string {
	const longestUseful = 100
	typed = strings.ToLower(typed[:min(len(typed), longestUseful)])
	nearest, least := "", math.MaxInt
	for _, name := range names {
		lower := strings.ToLower(name)
		edits := editDistance(typed, lower)
		if !strings.Contains(lower, typed) {
			_, tail, _ := strings.Cut(lower, ".")
			edits = longestUseful + min(edits, 1+editDistance(typed, tail))
		}
		if edits < least {
			nearest, least = name, edits
		}
	}
	return nearest
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/telemd/telemd/analysis/changepoint"
	"github.com/telemd/telemd/internal/judge/buildcsv"
)

// margin is how many builds off a label a change may be and still count.
const margin = 5

// scoreChanges gives the F1 of van den Burg and Williams, averaged over the
// series, and the changes that match no label, per 1,000 builds.
func scoreChanges(dir string) (f1, falseAlarms float64, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "labels.json"))
	if err != nil {
		return 0, 0, err
	}
	var labels map[string]map[string][]int
	if err := json.Unmarshal(text, &labels); err != nil {
		return 0, 0, fmt.Errorf("labels.json: %w", err)
	}
	var builds, unmatched int
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		text, err := os.ReadFile(filepath.Join(dir, name+".csv"))
		if err != nil {
			return 0, 0, err
		}
		series, err := buildcsv.Read(bytes.NewReader(text), "")
		if err != nil {
			return 0, 0, fmt.Errorf("%s: %w", name, err)
		}
		// By that measure's convention, every series has a change at its start.
		found, all, recall := []int{0}, []int{0}, 0.0
		for _, change := range changepoint.Detect(series.Values, changepoint.Options{}) {
			found = append(found, change.Index)
		}
		for _, marks := range labels[name] {
			own := distinct(append(marks, 0))
			all, recall = append(all, own...), recall+float64(hits(own, found))/float64(len(own)*len(labels[name]))
		}
		precision := float64(hits(distinct(all), found)) / float64(len(found))
		f1 += 2 * precision * recall / (precision + recall) / float64(len(labels))
		builds, unmatched = builds+len(series.Values), unmatched+len(found)-1-hits(distinct(all)[1:], found[1:])
	}
	return f1, 1000 * float64(unmatched) / float64(builds), nil
}

func distinct(marks []int) []int { return slices.Compact(slices.Sorted(slices.Values(marks))) }

// hits gives each label, in order, the nearest change that no other has taken.
func hits(labels, found []int) int {
	free := slices.Clone(found)
	for _, label := range labels {
		nearest, least := -1, margin+1
		for i, at := range free {
			if distance := max(at-label, label-at); distance < least {
				nearest, least = i, distance
			}
		}
		if nearest >= 0 {
			free = slices.Delete(free, nearest, nearest+1)
		}
	}
	return len(found) - len(free)
}

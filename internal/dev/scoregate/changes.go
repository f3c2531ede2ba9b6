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

// labelledSeries holds the changes that each labeller marked in the values.
type labelledSeries struct {
	values []float64
	marks  map[string][]int
}

// changesScore is summed over series.
type changesScore struct {
	series, builds, unmatched int
	f1Sum                     float64
}

// scoreChanges gives the F1 of van den Burg and Williams, averaged over the
// series, and the changes that match no label, per 1,000 builds.
func scoreChanges(dir string) (f1, falseAlarms float64, err error) {
	all, err := readLabelled(dir)
	var total changesScore
	for _, series := range all {
		total.add(series, changepoint.Options{})
	}
	return total.f1(), total.falseAlarms(), err
}

// readLabelled returns a folder's series in order of name.
func readLabelled(dir string) (all []labelledSeries, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "labels.json"))
	if err != nil {
		return nil, err
	}
	var labels map[string]map[string][]int
	if err := json.Unmarshal(text, &labels); err != nil {
		return nil, fmt.Errorf("labels.json: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		text, err := os.ReadFile(filepath.Join(dir, name+".csv"))
		if err != nil {
			return nil, err
		}
		series, err := buildcsv.Read(bytes.NewReader(text), "")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, labelledSeries{series.Values, labels[name]})
	}
	return all, nil
}

func (s *changesScore) add(series labelledSeries, opts changepoint.Options) {
	// By that measure's convention, every series has a change at its start.
	found, all, recall := []int{0}, []int{0}, 0.0
	for _, change := range changepoint.Detect(series.values, opts) {
		found = append(found, change.Index)
	}
	for _, marks := range series.marks {
		own := distinct(append(marks, 0))
		all, recall = append(all, own...), recall+float64(hits(own, found))/float64(len(own)*len(series.marks))
	}
	precision := float64(hits(distinct(all), found)) / float64(len(found))
	s.f1Sum += 2 * precision * recall / (precision + recall)
	s.series, s.builds = s.series+1, s.builds+len(series.values)
	s.unmatched += len(found) - 1 - hits(distinct(all)[1:], found[1:])
}

func (s *changesScore) f1() float64 { return s.f1Sum / float64(s.series) }

func (s *changesScore) falseAlarms() float64 { return 1000 * float64(s.unmatched) / float64(s.builds) }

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

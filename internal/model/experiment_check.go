package model

import (
	"regexp"
	"slices"
)

var experimentID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Validate reports the first reason why a daemon would refuse the record.
func (e Experiment) Validate() error {
	parts := map[string]bool{ExperimentAB: e.AB != nil, ExperimentBisect: e.Bisect != nil, ExperimentTune: e.Tune != nil}
	hasPart, known := parts[e.Kind]
	switch {
	case !experimentID.MatchString(e.ID):
		return Invalid("an experiment's id is %.80q; use 1 to 64 letters, digits, _ or -", e.ID)
	case !known:
		return Invalid("an experiment's kind is %.80q; use ab, bisect or tune", e.Kind)
	case !hasPart:
		return Invalid("an experiment of the kind %[1]s needs the key %[1]q", e.Kind)
	case !slices.Contains([]string{ExperimentRunning, ExperimentDone, ExperimentStopped}, e.State):
		return Invalid("an experiment's state is %.80q; use running, done or stopped", e.State)
	case e.Tune == nil:
		return nil
	}
	for _, tried := range e.Tune.Tried {
		if tried.Runs > 0 && len(tried.Limits) != len(e.Tune.Limits) {
			return Invalid("the candidate %.80q has %d figures for %d limits; give one for each", tried.Name, len(tried.Limits), len(e.Tune.Limits))
		}
	}
	return nil
}

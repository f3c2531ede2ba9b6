package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/digest"
	"github.com/telemd/telemd/telemetry"
)

// SeriesKey is what runs must share to be like for like.
type SeriesKey struct {
	Game        string `json:"game"`
	Branch      string `json:"branch"`
	BuildConfig string `json:"build_config"`
	Kind        string `json:"kind"`
	Role        string `json:"role"`
	Source      string `json:"source"`
	Device      string `json:"device"`
	Scenario    string `json:"scenario"`
	Config      string `json:"config"`
}

// SeriesKeyOf returns a run's key.
func SeriesKeyOf(run telemetry.Run) SeriesKey {
	return SeriesKey{
		Game: run.Game, Branch: run.Branch, BuildConfig: run.BuildConfig, Kind: cmp.Or(run.Kind, telemetry.KindPlaytest),
		Role: cmp.Or(run.Role, telemetry.RoleClient), Source: run.Source, Device: run.Device, Scenario: run.Scenario, Config: run.Config,
	}
}

// Fields points to each field. Stored ids depend on their order.
func (k *SeriesKey) Fields() []*string {
	return []*string{&k.Game, &k.Branch, &k.BuildConfig, &k.Kind, &k.Role, &k.Source, &k.Device, &k.Scenario, &k.Config}
}

// Series is a key with its id and its label.
type Series struct {
	// ID hashes the key.
	ID string `json:"id"`
	SeriesKey
	// Name is a short label, such as "deck / dungeon / low-water".
	Name string `json:"name"`
}

// Series names the key.
func (k SeriesKey) Series() Series {
	var values []string
	for _, field := range k.Fields() {
		values = append(values, *field)
	}
	parts := []string{k.Device, k.Scenario, k.Config, k.BuildConfig}
	if k.Role != telemetry.RoleClient {
		parts = append(parts, k.Role)
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == "default" })
	return Series{ID: "s-" + digest.Of(values...), SeriesKey: k, Name: cmp.Or(strings.Join(parts, " / "), "all runs")}
}

// BranchKey names the series' branch.
func (k SeriesKey) BranchKey() BranchKey { return BranchKey{k.Game, k.Branch} }

// OnBranch is the same series on another branch.
func (k SeriesKey) OnBranch(branch string) Series {
	k.Branch = branch
	return k.Series()
}

// Narrow keeps a filter to the series, on any branch.
func (k SeriesKey) Narrow(f RunFilter) RunFilter {
	f.Game, f.BuildConfig, f.Kind, f.Role = []string{k.Game}, []string{k.BuildConfig}, []string{k.Kind}, []string{k.Role}
	f.Source, f.Device, f.Scenario, f.Config = []string{k.Source}, []string{k.Device}, []string{k.Scenario}, []string{k.Config}
	return f
}

// Retirement lets builds lack a series, or one zone of it, unless it reports
// again in a build after Through.
type Retirement struct {
	Game, Series, Zone string
	Through            time.Time
}

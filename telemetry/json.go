package telemetry

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// The JSON form. protojson is not used: it rejects null in an array. Its
// spellings (camelCase keys, quoted numbers) are read all the same.
type jsonBatch struct {
	Run        jsonRun     `json:"run"`
	FirstFrame jsonUint    `json:"first_frame"`
	StartMS    float64     `json:"start_ms"`
	Zone       string      `json:"zone,omitempty"`
	Phase      string      `json:"phase,omitempty"`
	Last       bool        `json:"last,omitempty"`
	FrameMS    []jsonFloat `json:"frame_ms"`
	TimeMS     []float64   `json:"time_ms,omitempty"`
	Stats      []jsonStat  `json:"stats,omitempty"`
	Events     []jsonEvent `json:"events,omitempty"`
	Scopes     []jsonScope `json:"scopes,omitempty"`
	ScopeTexts scopeTexts  `json:"scope_texts,omitempty"`

	CamelFirstFrame jsonUint    `json:"firstFrame,omitempty"`
	CamelStartMS    float64     `json:"startMs,omitempty"`
	CamelFrameMS    []jsonFloat `json:"frameMs,omitempty"`
	CamelTimeMS     []float64   `json:"timeMs,omitempty"`
	CamelScopeTexts scopeTexts  `json:"scopeTexts,omitempty"`
}

type jsonRun struct {
	Run
	Labels   jsonTexts `json:"labels,omitempty"`
	Settings jsonTexts `json:"settings,omitempty"`

	CamelBuildTime   time.Time `json:"buildTime,omitzero"`
	CamelBuildConfig string    `json:"buildConfig,omitempty"`
	CamelTargetFPS   float64   `json:"targetFps,omitempty"`
}

// MarshalJSON writes the batch in the wire's JSON form, with null for absent values.
func (b *Batch) MarshalJSON() ([]byte, error) {
	j := jsonBatch{
		Run:        jsonRun{Run: b.Run, Labels: b.Run.Labels, Settings: b.Run.Settings},
		FirstFrame: jsonUint(b.FirstFrame), StartMS: b.StartMS, Zone: b.Zone, Phase: b.Phase, Last: b.Last,
	}
	for _, p := range payloads {
		p.toJSON(b, &j)
	}
	return json.Marshal(j)
}

// UnmarshalJSON reads the wire's JSON form. Unlike Decode, it does not validate.
func (b *Batch) UnmarshalJSON(text []byte) error {
	var j jsonBatch
	if err := json.Unmarshal(text, &j); err != nil {
		return explainJSON(err)
	}
	if err := append(j.ScopeTexts, j.CamelScopeTexts...).fillJSON(j.Scopes); err != nil {
		return err
	}
	run := j.Run.Run
	run.Labels, run.Settings = j.Run.Labels, j.Run.Settings
	run.BuildTime = cmp.Or(run.BuildTime, j.Run.CamelBuildTime).UTC()
	run.Started = run.Started.UTC()
	run.BuildConfig = cmp.Or(run.BuildConfig, j.Run.CamelBuildConfig)
	run.TargetFPS = cmp.Or(run.TargetFPS, j.Run.CamelTargetFPS)
	*b = Batch{
		Run: run, FirstFrame: uint64(cmp.Or(j.FirstFrame, j.CamelFirstFrame)), StartMS: cmp.Or(j.StartMS, j.CamelStartMS),
		Zone: j.Zone, Phase: j.Phase, Last: j.Last,
	}
	for _, p := range payloads {
		p.fromJSON(b, &j)
	}
	return nil
}

// explainJSON restates encoding/json's errors without our Go type names.
func explainJSON(err error) error {
	var mismatch *json.UnmarshalTypeError
	var syntax *json.SyntaxError
	var date *time.ParseError
	switch {
	case errors.As(err, &mismatch) && mismatch.Field == "":
		return fmt.Errorf("the body is a JSON %s; send one batch, as an object", mismatch.Value)
	case errors.As(err, &mismatch):
		return fmt.Errorf("%s cannot be the JSON %.60s; docs/wire.md gives each field's type", fieldPath(mismatch), mismatch.Value)
	case errors.As(err, &syntax):
		return fmt.Errorf("bad JSON at byte %d: %w", syntax.Offset, err)
	case errors.As(err, &date):
		return fmt.Errorf("%.60q is not a time; write it as in 2026-03-02T03:00:00Z", date.Value)
	}
	return fmt.Errorf("bad JSON: %w", err)
}

package telemetry

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

// Marshal encodes the batch as protobuf. It fails only if the result would
// pass MaxBatchBytes.
func (b *Batch) Marshal() ([]byte, error) {
	body, err := b.toProto().MarshalVT()
	if err != nil {
		return nil, err
	}
	if err := checkSize(len(body)); err != nil {
		return nil, err
	}
	return body, nil
}

// Size is the length of the batch as protobuf.
func (b *Batch) Size() int { return b.toProto().SizeVT() }

func (b *Batch) toProto() *wirepb.Batch {
	msg := &wirepb.Batch{Run: runToProto(&b.Run), FirstFrame: b.FirstFrame, StartMs: b.StartMS, Zone: b.Zone, Phase: b.Phase, Last: b.Last}
	for _, p := range payloads {
		p.toProto(b, msg)
	}
	return msg
}

func (b *Batch) unmarshalProto(body []byte) error {
	var msg decodedProto
	var err error
	if msg.stats, err = unmarshalSplit(body, &msg.Batch); err != nil {
		return fmt.Errorf("the body is neither a JSON object nor a protobuf batch (%w)", err)
	}
	if err := scopeTexts(msg.ScopeTexts).fillProto(msg.Scopes); err != nil {
		return err
	}
	*b = Batch{Run: runFromProto(msg.Run), FirstFrame: msg.FirstFrame, StartMS: msg.StartMs, Zone: msg.Zone, Phase: msg.Phase, Last: msg.Last}
	for _, p := range payloads {
		p.fromProto(b, &msg)
	}
	return nil
}

// decodedProto is a protobuf batch whose stats unmarshalSplit has read.
type decodedProto struct {
	wirepb.Batch
	stats []Stat
}

func runToProto(r *Run) *wirepb.Run {
	msg := &wirepb.Run{
		Id: r.ID, Game: r.Game, Build: r.Build, BuildTime: timeToProto(r.BuildTime), Branch: r.Branch, Commit: r.Commit,
		BuildConfig: r.BuildConfig, Kind: r.Kind, Device: r.Device, Machine: r.Machine, Scenario: r.Scenario,
		Config: r.Config, TargetFps: r.TargetFPS, Started: timeToProto(r.Started), Match: r.Match, Role: r.Role,
		Source: r.Source, Sampled: r.Sampled, Labels: r.Labels, Settings: r.Settings,
	}
	if h := r.Hardware; h != (Hardware{}) {
		msg.Hardware = &wirepb.Hardware{Cpu: h.CPU, Gpu: h.GPU, Driver: h.Driver, Os: h.OS}
	}
	return msg
}

func runFromProto(m *wirepb.Run) Run {
	if m == nil {
		return Run{}
	}
	h := m.Hardware
	return Run{
		ID: m.Id, Game: m.Game, Build: m.Build, BuildTime: timeFromProto(m.BuildTime), Branch: m.Branch, Commit: m.Commit,
		BuildConfig: m.BuildConfig, Kind: m.Kind, Device: m.Device, Machine: m.Machine, Scenario: m.Scenario,
		Config: m.Config, TargetFPS: m.TargetFps, Started: timeFromProto(m.Started), Match: m.Match, Role: m.Role,
		Source: m.Source, Sampled: m.Sampled, Labels: m.Labels, Settings: m.Settings,
		Hardware: Hardware{CPU: h.GetCpu(), GPU: h.GetGpu(), Driver: h.GetDriver(), OS: h.GetOs()},
	}
}

func timeToProto(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// timeFromProto takes an empty message as unset, as proto3 does an empty number.
func timeFromProto(t *timestamppb.Timestamp) time.Time {
	if t.GetSeconds() == 0 && t.GetNanos() == 0 {
		return time.Time{}
	}
	return t.AsTime()
}

// convert maps a slice, and keeps an empty one nil.
func convert[From, To any](from []From, each func(From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i := range from {
		to[i] = each(from[i])
	}
	return to
}

package pages

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/telemd/telemd/analysis"
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/lists"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/query"
	"github.com/telemd/telemd/telemetry"
	"github.com/telemd/telemd/web/internal/view"
)

// runRequest is the state of a run's page that its address holds.
type runRequest struct {
	Frame *uint64 `json:"frame"`
	// Time picks the frame by the wall clock, in milliseconds since 1970, as a link from Grafana does.
	Time   float64  `json:"time"`
	FromMS *float64 `json:"from_ms"`
	ToMS   float64  `json:"to_ms"`
	Stat   []string `json:"stat"`
	Agent  string   `json:"agent"`
	// Stay is how many of the agent's stays to pass over.
	Stay int `json:"stay"`
	// Whole asks for the figures of all of a long live run.
	Whole bool `json:"whole"`
}

// timelineData is what run.js starts from.
type timelineData struct {
	Run      model.Run       `json:"run"`
	Lanes    []view.Lane     `json:"lanes"`
	Zones    []string        `json:"zones"`
	Findings []model.Finding `json:"findings"`
	FromMS   float64         `json:"from_ms"`
	ToMS     float64         `json:"to_ms"`
}

type runData struct {
	query.WatchedRun
	Whole       analysis.ZoneSummary
	Deck        *analysis.DeckVerdict
	Evidence    *evidence
	Findings    []model.Finding
	Attachments []model.Attachment
	Agents      agentData
	Inspector   *view.Inspector
	Timeline    timelineData
	Notice      string
	markers     []api.Marker
	// scoped has the run's id if it has scopes.
	scoped []string
}

func (s Site) run(ctx context.Context, r Request) (view.Page, error) {
	return s.runPage(ctx, r, r.Params["id"], nil)
}

// runPage opens on a finding's evidence, if it is given one.
func (s Site) runPage(ctx context.Context, r Request, id string, about *evidence) (view.Page, error) {
	const mostFindings = 500
	var request runRequest
	if err := r.decode(&request); err != nil {
		return view.Page{}, err
	}
	if about != nil && request.Frame == nil {
		request.Frame = &about.Finding.WorstFrame
	}
	data := &runData{Evidence: about}
	all := newReads(ctx)
	all.group.Go(func() (err error) {
		data.WatchedRun, err = s.Query.WatchRun(all.ctx, id, request.Whole)
		return err
	})
	all.group.Go(func() error { return s.inspect(all.ctx, id, request, data) })
	all.group.Go(func() error { return data.Agents.read(all.ctx, s.Query, id, request.Agent, about) })
	read(all, &data.Findings, s.Query.Findings, model.FindingFilter{Run: lists.Optional(id), Limit: mostFindings})
	read(all, &data.Attachments, s.Query.Store.Attachments, id)
	read(all, &data.markers, s.Query.Markers, markersOf(id))
	read(all, &data.scoped, s.Query.Store.ScopedRuns, []string{id})
	if err := all.wait(); err != nil {
		return view.Page{}, err
	}

	if about != nil {
		about.Live = data.Run.State == model.RunLive
	}
	slices.Reverse(data.Findings)
	data.Whole, _ = data.Summary.Zone("")
	if analysis.IsDeckClient(data.Run.Run) {
		data.Deck = new(data.Summary.DeckVerdict())
	}
	data.Agents.arrange(data.Run, request.Stay)
	data.arrangeTimeline(request)
	page := view.Page{
		Template: "run", Title: strings.TrimSpace(data.Run.Game + " " + data.Run.Build + " " + data.Run.Device), Section: "/runs",
		JSONURL: apiURL("/runs/"+id, nil), Data: data,
	}
	if data.Inspector != nil {
		page.Script, page.HasCharts = "run", true
	}
	return page, nil
}

// inspect opens the frame that was asked for or, failing that, the slowest frame of play.
func (s Site) inspect(ctx context.Context, id string, request runRequest, data *runData) error {
	if request.Frame != nil {
		frame, err := s.Query.Frame(ctx, id, *request.Frame)
		if err == nil {
			data.Inspector = view.NewInspector(frame)
			return nil
		}
		if data.Notice, err = userError(err); err != nil {
			return err
		}
	}
	frame, err := s.Query.TellingFrame(ctx, id, request.Time)
	if err == nil {
		data.Inspector = view.NewInspector(frame)
		return nil
	}
	// With no frames at all, the page has words of its own.
	data.Notice = ""
	_, err = userError(err)
	return err
}

func (d *runData) arrangeTimeline(request runRequest) {
	source := view.LaneSource{
		Stats: d.Stats, Whole: d.Whole, Added: request.Stat,
		TierRank: func(system, tier string) int { return query.TierRank(d.Run, system, tier) },
	}
	t := timelineData{Run: d.Run, Zones: d.Zones}
	t.Run.Settings = nil
	// A regression is about the whole run, and has no place on it.
	t.Findings = slices.DeleteFunc(slices.Clone(d.Findings), func(f model.Finding) bool { return f.Rule == model.RuleRegression })
	if d.Evidence != nil {
		const leastMarginMS = 4_000
		f := d.Evidence.Finding
		margin := max(leastMarginMS, (f.EndMS-f.StartMS)/4)
		source.Evidence, t.FromMS, t.ToMS = f.Evidence, max(0, f.StartMS-margin), max(f.EndMS, min(f.EndMS+margin, d.Run.DurationS*1000))
	}
	if request.FromMS != nil || request.ToMS > 0 {
		t.FromMS, t.ToMS = *cmp.Or(request.FromMS, new(0.0)), request.ToMS
	}
	t.Lanes = source.Lanes()
	d.Timeline = t
}

// Shape changes when a live run comes to need other lanes or buttons.
func (d *runData) Shape() string {
	own := slices.DeleteFunc(slices.Clone(d.Timeline.Lanes), func(lane view.Lane) bool { return lane.Added })
	return fmt.Sprint(len(own), "-", d.HasPositions())
}

// HasPositions says whether the run can be put on a map.
func (d *runData) HasPositions() bool {
	return slices.ContainsFunc(d.Stats, func(stat telemetry.StatInfo) bool { return strings.EqualFold(stat.Name, "pos/x") })
}

// HasScopes says whether any frame has a flame chart.
func (d *runData) HasScopes() bool { return len(d.scoped) > 0 }

// FlameLeads says whether the page is about a finding that scopes explain, so that the flame chart is its evidence.
func (d *runData) FlameLeads() bool {
	if d.Evidence == nil {
		return false
	}
	f := d.Evidence.Finding
	return len(f.Culprits) > 0 || slices.ContainsFunc(f.Causes, func(c analysis.Cause) bool { return c.Path != "" || c.Name == analysis.Unmeasured })
}

// Query is a start for exploring the run in SQL. A run's id needs no escaping.
func (d *runData) Query() string {
	return fmt.Sprintf("SELECT frame, zone, phase, frame_ms\nFROM frames\nWHERE run_id = '%s' AND phase = 'play'\nORDER BY frame_ms DESC\nLIMIT 20", d.Run.ID)
}

type fact struct{ Name, Value string }

// Facts are the run's own fields that its heading leaves out.
func (d *runData) Facts() []fact {
	r := d.Run
	return []fact{
		{"id", r.ID}, {"kind", r.Kind}, {"source", r.Source}, {"branch", r.Branch}, {"commit", r.Commit}, {"build config", r.BuildConfig},
		{"machine", r.Machine}, {"match", r.Match}, {"role", r.Role},
		{"CPU", r.Hardware.CPU}, {"GPU", r.Hardware.GPU}, {"driver", r.Hardware.Driver}, {"OS", r.Hardware.OS},
	}
}

// frame is the inspector alone, which a run's page swaps in.
func (s Site) frame(ctx context.Context, r Request) (view.Page, error) {
	number, err := strconv.ParseUint(r.Params["frame"], 10, 64)
	if err != nil {
		return view.Page{}, model.Invalid("the frame is %.40q; give its number", r.Params["frame"])
	}
	frame, err := s.Query.Frame(ctx, r.Params["id"], number)
	return view.Page{
		Template: "frame", Title: fmt.Sprint("Frame ", number), Section: "/runs",
		JSONURL: apiURL(fmt.Sprintf("/runs/%s/frames/%d", frame.Run, number), nil), Data: view.NewInspector(frame),
	}, err
}

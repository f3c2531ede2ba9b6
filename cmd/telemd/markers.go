package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
)

type markersCmd struct {
	serverFlags
	jsonFlag
	limitFlag
	All bool `help:"Also list the markers that have no note, such as the game's own."`
	runFilterFlags
}

func (c *markersCmd) Run(e *env, daemon *client.Client) (err error) {
	request := api.MarkersRequest{RunFilter: c.filter(), All: c.All}
	if request.Limit, err = c.limit(c.JSON); err != nil {
		return err
	}
	markers, err := client.Get[[]api.Marker](e.ctx, daemon, "/markers", request)
	if err != nil {
		return err
	}
	if len(markers) == 0 && len(c.Runs) == 1 {
		// A mistyped id must not pass for a run with no complaints.
		if _, err := daemon.Run(e.ctx, c.Runs[0]); err != nil {
			return err
		}
	}
	none := "No notes. A note is a marker event with the attribute note; --all lists the other markers."
	if c.All {
		none = "No markers."
	}
	defer c.noteCut(e, len(markers), request.Limit)
	return c.print(e, markers, func() error {
		header := []string{"RUN", "AT", "ZONE", "WORST MS", "FRAME", "BEFORE", "THE LAST 10 S", "MARKER"}
		return printList(e, none, header, markers, func(m api.Marker) []string {
			return []string{
				m.Run, (time.Duration(m.TimeMS/1000) * time.Second).String(), m.Zone, fmt.Sprintf("%.1f", m.Worst.FrameMS),
				strconv.FormatUint(m.Worst.Frame, 10), fmt.Sprintf("%.1f s", m.Worst.BeforeS), m.Worst.Summary, m.Label,
			}
		})
	})
}

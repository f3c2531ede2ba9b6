// Package sampler reads a machine's sensors, and sends them to the runs that are playing on it.
package sampler

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/telemd/telemd/internal/api"
)

const (
	// Throttle flags flicker, so a second's reading is the mean of several looks.
	lookEvery = 250 * time.Millisecond
	sendEvery = 2 * time.Second
	// An hour of readings is kept, for an outage and for a run whose frames arrive late.
	mostKept    = 3600
	sendTimeout = 10 * time.Second
)

// Sampler holds the readings of one machine.
type Sampler struct {
	Read func(now time.Time) map[string]float64
	Send func(context.Context, api.Readings) (api.ReadingsJoined, error)
	// Target says which runs get the readings.
	Target api.ReadingsTarget
	// Joined hears once of each run that gets them, and Note of trouble.
	Joined func(api.JoinedRun)
	Note   func(format string, args ...any)

	// kept ascends in time, and ends with unsent readings that the daemon has not taken.
	kept   []api.Reading
	unsent int
	known  map[string]bool
	// noted is what the last answer had to say, and trouble that the last call failed.
	noted            []string
	reached, trouble bool
}

// Run samples until ctx is done. It fails if its first call does, since the address or the token is then probably wrong.
func (s *Sampler) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// Looking goes on while a call waits for the daemon.
	readings := make(chan api.Reading, mostKept)
	go s.look(ctx, readings)
	ticker := time.NewTicker(sendEvery)
	defer ticker.Stop()
	for {
		// What is left at the end is sent too.
		last := ctx.Err() != nil
		for len(readings) > 0 {
			s.keep(<-readings)
		}
		if err := s.flush(context.WithoutCancel(ctx), time.Now); err != nil {
			return err
		}
		if last {
			if s.unsent > 0 {
				s.Note("the last %d s of sensor readings were not sent", s.unsent)
			}
			return nil
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

func (s *Sampler) look(ctx context.Context, readings chan<- api.Reading) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var mean secondMean
	for {
		now := time.Now()
		if reading, ended := mean.add(now, s.Read(now)); ended {
			select {
			case readings <- reading:
			default:
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (s *Sampler) keep(reading api.Reading) {
	s.kept, s.unsent = append(s.kept, reading), s.unsent+1
	if len(s.kept) > mostKept {
		s.kept, s.unsent = s.kept[1:], min(s.unsent, mostKept)
	}
}

// flush sends what is unsent. It keeps that for later if the daemon is away for now.
func (s *Sampler) flush(ctx context.Context, now func() time.Time) error {
	for {
		from := len(s.kept) - s.unsent
		request := api.Readings{ReadingsTarget: s.Target, Sent: now(), Readings: s.kept[from:min(from+api.MostReadings, len(s.kept))]}
		if len(s.kept) > 0 {
			request.Since = s.kept[0].Time
		}
		call, cancel := context.WithTimeout(ctx, sendTimeout)
		answer, err := s.Send(call, request)
		cancel()
		if err != nil {
			return s.failed(err)
		}
		if s.trouble {
			s.Note("the daemon is taking sensor readings again")
		}
		s.reached, s.trouble, s.unsent = true, false, s.unsent-len(request.Readings)
		s.heed(answer, from)
		if s.unsent == 0 {
			return nil
		}
	}
}

func (s *Sampler) failed(err error) error {
	var refusal *api.Error
	if isBusy := errors.As(err, &refusal) && refusal.Status >= http.StatusInternalServerError; !s.reached && !isBusy {
		return err
	}
	if !s.trouble {
		s.Note("%v; keeping the last hour of sensor readings to send later", err)
	}
	s.trouble = true
	return nil
}

// heed goes back for the readings, before the one at sentFrom, that a newly seen run has missed.
func (s *Sampler) heed(answer api.ReadingsJoined, sentFrom int) {
	if s.known == nil {
		s.known = map[string]bool{}
	}
	for _, run := range answer.Runs {
		if s.known[run.ID] {
			continue
		}
		s.known[run.ID] = true
		s.Joined(run)
		first := slices.IndexFunc(s.kept, func(r api.Reading) bool { return r.Time.Add(time.Second).After(run.Started) })
		if first >= 0 && first < sentFrom {
			s.unsent = max(s.unsent, len(s.kept)-first)
		}
	}
	for _, note := range answer.Notes {
		if !slices.Contains(s.noted, note) {
			s.Note("%s", note)
		}
	}
	s.noted = answer.Notes
}

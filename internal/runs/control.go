package runs

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/store"
)

const commandLimit = 5 * time.Minute

func controlSubject(partition int) string { return "telemd.control." + strconv.Itoa(partition) }

type reply struct {
	Error  string `json:"error,omitempty"`
	Status int    `json:"status,omitempty"`
}

// Obey carries out commands on an adopted partition's runs until leaseCtx is done.
func (m *Manager) Obey(leaseCtx context.Context, conn *nats.Conn, partition int) error {
	subscription, err := conn.Subscribe(controlSubject(partition), func(msg *nats.Msg) {
		var c command
		// A sender can steer an acknowledgement to this subject; that has no op.
		if json.Unmarshal(msg.Data, &c) != nil || c.Op == "" {
			return
		}
		ctx, cancel := context.WithTimeout(leaseCtx, commandLimit)
		defer cancel()
		var answer reply
		if err := m.execute(ctx, c); err != nil {
			answer = reply{Error: err.Error(), Status: http.StatusServiceUnavailable}
			if known, ok := api.AsError(err); ok {
				answer.Status = known.Status
			}
		}
		if body, err := json.Marshal(answer); err == nil {
			_ = msg.Respond(body)
		}
	})
	if err == nil {
		context.AfterFunc(leaseCtx, func() { _ = subscription.Unsubscribe() })
	}
	return err
}

// Control changes stored runs, through whichever daemon owns each.
type Control struct {
	Store *store.Store
	Conn  *nats.Conn
}

// Edit relabels, pins or excludes a run. A relabelled run is live until it has been analysed again.
func (c *Control) Edit(ctx context.Context, id string, edit api.RunEdit) error {
	return c.send(ctx, command{Op: opEdit, Run: id, Edit: edit})
}

// Analyse has a run analysed again under its owner's configuration. It is live until then.
func (c *Control) Analyse(ctx context.Context, id string) error {
	return c.send(ctx, command{Op: opAnalyse, Run: id})
}

// Delete removes a run, and withdraws its findings.
func (c *Control) Delete(ctx context.Context, id string) error {
	return c.send(ctx, command{Op: opDelete, Run: id})
}

// Expire drops the frames of unpinned runs that last grew before a time, and returns how many runs that was.
func (c *Control) Expire(ctx context.Context, before time.Time) (int, error) {
	due, err := c.Store.RunsToExpire(ctx, before)
	if err != nil {
		return 0, err
	}
	for i, id := range due {
		if err := c.send(ctx, command{Op: opExpire, Run: id}); err != nil {
			return i, err
		}
	}
	return len(due), c.Store.DropExpiredFrames(ctx)
}

func (c *Control) send(ctx context.Context, cmd command) error {
	record, err := c.Store.RunRecord(ctx, cmd.Run)
	if err != nil {
		return err
	}
	body, err := json.Marshal(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commandLimit)
	defer cancel()
	// A partition has no owner for a moment at start-up, and during a takeover.
	const maxWait, pause = 30 * time.Second, 100 * time.Millisecond
	msg, err := c.Conn.RequestWithContext(ctx, controlSubject(record.Partition), body)
	for waited := time.Duration(0); errors.Is(err, nats.ErrNoResponders) && waited < maxWait; waited += pause {
		time.Sleep(pause)
		msg, err = c.Conn.RequestWithContext(ctx, controlSubject(record.Partition), body)
	}
	if err != nil {
		return api.Errorf(http.StatusServiceUnavailable, "the daemon that owns run %s did not answer (%v); try again in a moment", cmd.Run, err)
	}
	var answer reply
	if err := json.Unmarshal(msg.Data, &answer); err != nil || answer.Error == "" {
		return err
	}
	return &api.Error{Message: answer.Error, Status: answer.Status}
}

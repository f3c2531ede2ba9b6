package query

import (
	"context"
	"sync"
	"time"

	"github.com/telemd/telemd/internal/api"
)

const (
	feedInterval = time.Second
	feedTimeout  = 20 * time.Second
)

// LiveUpdate is a new view of the live games, or why there is none.
type LiveUpdate struct {
	Live api.Live
	Err  error
}

// Feed pushes the live view to any number of watchers from one poll of the
// store a second. It polls only while someone watches, never touches ingest,
// and sees the games of every daemon in a cluster.
type Feed struct {
	read     func(context.Context, []api.LiveRequest) ([]api.Live, error)
	interval time.Duration

	// mu guards watchers and stop, which is nil while nobody watches.
	mu       sync.Mutex
	watchers map[chan LiveUpdate]api.LiveRequest
	stop     context.CancelFunc
}

// NewFeed returns a feed that nobody watches yet.
func (s *Service) NewFeed() *Feed { return &Feed{read: s.liveViews, interval: feedInterval} }

// Watch sends updates until leave is called. A watcher that falls behind
// finds only the newest waiting, and holds up nobody.
func (f *Feed) Watch(req api.LiveRequest) (updates <-chan LiveUpdate, leave func()) {
	mailbox := make(chan LiveUpdate, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stop == nil {
		var ctx context.Context
		ctx, f.stop = context.WithCancel(context.Background())
		f.watchers = map[chan LiveUpdate]api.LiveRequest{}
		go f.poll(ctx)
	}
	f.watchers[mailbox] = req
	return mailbox, sync.OnceFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if delete(f.watchers, mailbox); len(f.watchers) == 0 {
			f.stop()
			f.stop = nil
		}
	})
}

func (f *Feed) poll(ctx context.Context) {
	tick := time.NewTicker(f.interval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			f.deliver(ctx)
		}
	}
}

func (f *Feed) deliver(ctx context.Context) {
	var mailboxes []chan LiveUpdate
	var requests []api.LiveRequest
	f.mu.Lock()
	for mailbox, req := range f.watchers {
		mailboxes, requests = append(mailboxes, mailbox), append(requests, req)
	}
	f.mu.Unlock()

	limited, cancel := context.WithTimeout(ctx, feedTimeout)
	defer cancel()
	views, err := f.read(limited, requests)

	f.mu.Lock()
	defer f.mu.Unlock()
	if ctx.Err() != nil {
		return
	}
	for i, mailbox := range mailboxes {
		update := LiveUpdate{Err: err}
		if err == nil {
			update.Live = views[i]
		}
		select {
		case <-mailbox:
		default:
		}
		mailbox <- update
	}
}

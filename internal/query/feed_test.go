package query

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/telemd/telemd/internal/api"
)

// countingFeed answers each request with the number of the poll as Total, and its limit as Troubled.
func countingFeed(polls *atomic.Int32, failAt int32) *Feed {
	return &Feed{interval: time.Second, read: func(_ context.Context, requests []api.LiveRequest) ([]api.Live, error) {
		poll := polls.Add(1)
		if poll == failAt {
			return nil, errors.New("the store is away")
		}
		views := make([]api.Live, len(requests))
		for i, req := range requests {
			views[i] = api.Live{Total: int(poll), Troubled: req.Limit}
		}
		return views, nil
	}}
}

func TestAStalledWatcherHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls atomic.Int32
		feed := countingFeed(&polls, 0)
		stalled, leaveStalled := feed.Watch(api.LiveRequest{Limit: 1})
		defer leaveStalled()
		keen, leaveKeen := feed.Watch(api.LiveRequest{Limit: 2})
		defer leaveKeen()
		for poll := 1; poll <= 50; poll++ {
			if got := (<-keen).Live; got.Total != poll || got.Troubled != 2 {
				t.Fatalf("update %d is %+v", poll, got)
			}
		}
		synctest.Wait()
		if got := (<-stalled).Live; got.Total != 50 || got.Troubled != 1 {
			t.Errorf("the stalled watcher finds %+v, want its own view from poll 50", got)
		}
	})
}

func TestFeedPollsOnlyWhileWatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls atomic.Int32
		feed := countingFeed(&polls, 0)
		for visit := int32(1); visit <= 2; visit++ {
			updates, leave := feed.Watch(api.LiveRequest{})
			<-updates
			leave()
			leave()
			time.Sleep(time.Hour)
			if polls.Load() != visit {
				t.Fatalf("%d polls after %d visits of one update each", polls.Load(), visit)
			}
		}
	})
}

func TestFeedReportsAFailedPollAndGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls atomic.Int32
		updates, leave := countingFeed(&polls, 1).Watch(api.LiveRequest{})
		defer leave()
		if failed, next := <-updates, <-updates; failed.Err == nil || next.Err != nil || next.Live.Total != 2 {
			t.Errorf("updates are %+v and %+v, want an error and then poll 2", failed, next)
		}
	})
}

package flight

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
)

func TestCallersShareACallThatOutlivesTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group Group[int]
		calls, release := 0, make(chan struct{})
		call := func(ctx context.Context) (int, error) {
			calls++
			<-release
			return calls, ctx.Err()
		}
		first, giveUp := context.WithCancel(t.Context())
		go func() {
			if _, err := group.Do(first, "a", call); !errors.Is(err, context.Canceled) {
				t.Errorf("the caller that gave up got %v", err)
			}
		}()
		synctest.Wait()
		go func() {
			if got, err := group.Do(t.Context(), "a", call); got != 1 || err != nil {
				t.Errorf("the second caller got call %d, %v", got, err)
			}
		}()
		synctest.Wait()
		giveUp()
		synctest.Wait()
		close(release)
		synctest.Wait()
		if got, _ := group.Do(t.Context(), "a", call); got != 2 {
			t.Errorf("a later caller got call %d, want its own", got)
		}
	})
}

func TestAPanicIsTheCallersError(t *testing.T) {
	var group Group[int]
	_, err := group.Do(t.Context(), "a", func(context.Context) (int, error) { panic("out of range") })
	if err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v", err)
	}
}

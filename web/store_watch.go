package web

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/lib/wait"
)

const (
	// askStoreEvery is how long a read may take before ClickHouse is asked whether it is there.
	askStoreEvery = time.Second
	storePatience = 4 * time.Second
)

var errStoreHangs = api.Errorf(http.StatusServiceUnavailable, "ClickHouse is not answering; try again in a moment")

// giveUpIfStoreHangs ends a read that waits on a ClickHouse which takes
// connections and answers none. A query that is only slow goes on.
func (s *server) giveUpIfStoreHangs(c *fiber.Ctx) error {
	if c.Method() != http.MethodGet && !strings.HasSuffix(c.Path(), "/sql") {
		return c.Next()
	}
	// The request's context stays open, as a streamed answer outlasts its handler.
	request, giveUp := context.WithCancelCause(c.UserContext())
	c.SetUserContext(request)
	watching, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		for wait.For(watching, askStoreEvery) == nil {
			limited, cancel := context.WithTimeout(watching, storePatience)
			if s.Query.Store.Answers(limited) != nil && watching.Err() == nil {
				giveUp(errStoreHangs)
			}
			cancel()
		}
	}()
	return c.Next()
}

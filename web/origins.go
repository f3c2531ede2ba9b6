package web

import (
	"net/http"

	"github.com/gofiber/fiber/v2"
)

// postsBatch reports whether the request is the posting of a batch, or a browser asking whether it may.
func postsBatch(c *fiber.Ctx) bool {
	preflight := c.Method() == http.MethodOptions && c.Get(fiber.HeaderAccessControlRequestMethod) == http.MethodPost
	return c.Path() == apiPrefix+"/batches" && (c.Method() == http.MethodPost || preflight)
}

// fromAllowedGame reports whether a page that --allow-origin names is posting a batch.
func (s *server) fromAllowedGame(c *fiber.Ctx) bool {
	return s.Access.TakesBatchesFrom(c.Get(fiber.HeaderOrigin)) && postsBatch(c)
}

// answerGamePages lets such a page read its answer, a refusal included. It answers
// the preflight ahead of the guard, since browsers send that without the token.
func (s *server) answerGamePages(c *fiber.Ctx) error {
	if !s.fromAllowedGame(c) {
		return c.Next()
	}
	c.Set(fiber.HeaderAccessControlAllowOrigin, c.Get(fiber.HeaderOrigin))
	c.Vary(fiber.HeaderOrigin)
	if c.Method() == http.MethodPost {
		return c.Next()
	}
	c.Set(fiber.HeaderAccessControlAllowMethods, http.MethodPost)
	c.Set(fiber.HeaderAccessControlAllowHeaders, "Authorization, Content-Type")
	c.Set(fiber.HeaderAccessControlMaxAge, "7200")
	return c.SendStatus(http.StatusNoContent)
}

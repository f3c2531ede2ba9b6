package web

import "github.com/gofiber/fiber/v2"

func (s *server) mountPages(app *fiber.App) {
	app.Get("/", func(c *fiber.Ctx) error { return c.Redirect(apiPrefix + "/runs") })
}

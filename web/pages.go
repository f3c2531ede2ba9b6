package web

import (
	"context"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/web/internal/pages"
	"github.com/telemd/telemd/web/internal/view"
)

// contentPolicy allows the daemon's own files and nothing else: no inline
// script or style, no other host, and no framing.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (s *server) mountPages(app *fiber.App) {
	site := &pageServer{server: s, renderer: view.NewRenderer(), charts: view.FetchCharts(s.closing)}
	app.Get("/assets/:name", site.asset)
	app.Get("/favicon.ico", func(c *fiber.Ctx) error { return c.Redirect("/assets/icon.svg") })
	for path, maker := range (pages.Site{Services: s.Services}).Routes() {
		app.Get(path, s.allow(roleRead), site.page(maker))
	}
	app.Get("/builds/:game/:build", func(c *fiber.Ctx) error {
		params := plainParams(c)
		return c.Redirect(view.Link("/build", "game", params["game"], "build", params["build"]))
	})
	app.Use(site.page(func(context.Context, pages.Request) (view.Page, error) {
		return view.Page{}, model.NotFound("there is no page at this address")
	}))
}

type pageServer struct {
	*server
	renderer *view.Renderer
	charts   *view.Charts
}

func (s *pageServer) page(maker pages.Maker) fiber.Handler {
	return func(c *fiber.Ctx) error {
		// A key that cannot be read is passed over, as an unknown one is.
		query, _ := url.ParseQuery(string(c.Request().URI().QueryString()))
		page, err := maker(c.UserContext(), pages.Request{Query: api.Undotted(query), Params: plainParams(c)})
		if err != nil {
			if c.Method() != fiber.MethodGet || c.Accepts(fiber.MIMETextHTML, fiber.MIMEApplicationJSON) != fiber.MIMETextHTML {
				return err
			}
			refusal := s.asRefusal(c, err)
			page = pages.Refused(refusal)
			c.Status(refusal.Status)
		}
		if theme := c.Cookies("telemd_theme"); theme == "light" || theme == "dark" {
			page.Theme = theme
		}
		page.Locked = s.Access.Locked()
		if page.HasCharts {
			page.NoCharts = s.charts.Missing()
		}
		html, err := s.renderer.Render(page)
		if err != nil {
			return err
		}
		c.Set(fiber.HeaderContentSecurityPolicy, contentPolicy)
		c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
		c.Set(fiber.HeaderReferrerPolicy, "same-origin")
		// Back would show a stored page without asking.
		c.Set(fiber.HeaderCacheControl, "no-store")
		return c.Type("html", "utf-8").Send(html)
	}
}

func (s *pageServer) asset(c *fiber.Ctx) error {
	name := c.Params("name")
	asset, found := view.Static(name)
	if !found {
		asset, found = s.charts.Asset(name)
	}
	if !found {
		return model.NotFound("there is no file %.80q", name)
	}
	c.Set(fiber.HeaderETag, asset.Tag)
	c.Set(fiber.HeaderCacheControl, "no-cache")
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	if strings.Contains(c.Get(fiber.HeaderIfNoneMatch), asset.Tag) {
		return c.SendStatus(fiber.StatusNotModified)
	}
	c.Set(fiber.HeaderContentType, asset.Type)
	return c.Send(asset.Body)
}

func plainParams(c *fiber.Ctx) map[string]string {
	params := c.AllParams()
	for name, escaped := range params {
		if plain, err := url.PathUnescape(escaped); err == nil {
			params[name] = plain
		}
	}
	return params
}

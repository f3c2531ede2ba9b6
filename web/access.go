package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/access"
)

// role is what a route asks of its caller's token.
type role = access.Role

const (
	roleSend  = access.Send
	roleRead  = access.Read
	roleAdmin = access.Admin
)

type roleKey struct{}

// callerRole is the role that the guard found; without tokens, everyone administers.
func callerRole(c *fiber.Ctx) role {
	who, _ := c.Locals(roleKey{}).(role)
	return who
}

// guard runs before every route. It refuses by default, so that a page which
// forgets to ask for a role still needs the reader's.
func (s *server) guard(c *fiber.Ctx) error {
	if err := s.refuseOtherSites(c); err != nil {
		return err
	}
	who, known := s.identify(c)
	c.Locals(roleKey{}, who)
	isAPI := strings.HasPrefix(c.Path(), apiPrefix+"/")
	switch path := c.Path(); {
	case path == "/healthz", path == "/readyz", path == signInPath:
		return c.Next()
	case !known && !isAPI && c.Method() == http.MethodGet && strings.Contains(c.Get(fiber.HeaderAccept), "text/html"):
		return c.Redirect(signInPath+"?next="+url.QueryEscape(c.OriginalURL()), http.StatusSeeOther)
	case !known:
		c.Set(fiber.HeaderWWWAuthenticate, `Bearer realm="telemd"`)
		problem := "this daemon needs a token"
		if c.Get(fiber.HeaderAuthorization) != "" {
			problem = "this daemon does not know that token"
		}
		return api.Errorf(http.StatusUnauthorized, "%s; give one as TELEMD_TOKEN, or in the header Authorization: Bearer TOKEN. `telemd tokens` on its machine prints them", problem)
	case isAPI:
		// Each route names its own role.
		return c.Next()
	}
	return s.allow(roleRead)(c)
}

// allow admits the callers that may use a route.
func (s *server) allow(needed role) fiber.Handler {
	return func(c *fiber.Ctx) error {
		who := callerRole(c)
		if who.Covers(needed) {
			return c.Next()
		}
		enough := string(needed)
		if needed != roleAdmin {
			enough += " or admin"
		}
		return api.Errorf(http.StatusForbidden, "the %s token may not do this; use the %s token", who, enough)
	}
}

func (s *server) identify(c *fiber.Ctx) (who role, known bool) {
	if !s.Access.Locked() {
		return roleAdmin, true
	}
	// Another scheme is meant for a proxy in front.
	if scheme, token, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		return s.Access.Tokens.RoleOf(strings.TrimSpace(token))
	}
	return s.Access.Tokens.RoleOfSession(c.Cookies(sessionCookie(c)), time.Now())
}

// refuseOtherSites keeps out web pages from elsewhere, which run inside the
// firewall and beside the user's cookies.
func (s *server) refuseOtherSites(c *fiber.Ctx) error {
	// Fiber's Hostname would believe X-Forwarded-Host.
	host := string(c.Request().Header.Host())
	if !s.Access.AllowsHost(host) {
		return api.Errorf(http.StatusForbidden, "this daemon answers to localhost, not to %.100q; behind a proxy, start it with --allow-host NAME", host)
	}
	if origin := c.Get(fiber.HeaderOrigin); !s.Access.AllowsOrigin(origin, host) {
		return api.Errorf(http.StatusForbidden, "pages from %.100q may not call this daemon; if that is its own address behind a proxy, start it with --allow-host NAME", origin)
	}
	// Images, scripts and frames send no Origin. Following a link is the one thing another site may do.
	site := c.Get("Sec-Fetch-Site")
	followsLink := c.Method() == http.MethodGet && c.Get("Sec-Fetch-Dest") == "document"
	if (site == "cross-site" || site == "same-site") && !followsLink {
		return api.Errorf(http.StatusForbidden, "other sites may link to this daemon, but not embed or call it")
	}
	return nil
}

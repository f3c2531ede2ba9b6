package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/runs/intake"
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
		showedToken := c.Get(fiber.HeaderAuthorization) != ""
		problem := access.WhyRefused(showedToken)
		// A browser that has yet to sign in is no news.
		if showedToken || c.Method() == http.MethodPost && c.Get(fiber.HeaderOrigin) == "" {
			s.noteRefusedToken(c, problem)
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
		// Importers try a read, to learn whether their token may.
		if c.Method() != http.MethodGet && !strings.HasSuffix(c.Path(), "/flush") {
			s.noteRefusedToken(c, fmt.Sprintf("the %s token may not %s %s", who, c.Method(), c.Route().Path))
		}
		return api.Errorf(http.StatusForbidden, "the %s token may not do this; use the %s token", who, enough)
	}
}

// noteRefusedToken puts a caller on the status's list of refusals.
func (s *server) noteRefusedToken(c *fiber.Ctx, reason string) {
	s.Intake.Refusals.AddToken(c.IP(), intake.OverHTTP, reason)
}

func (s *server) identify(c *fiber.Ctx) (who role, known bool) {
	if !s.Access.Locked() {
		return roleAdmin, true
	}
	if token, given := bearerToken(c); given {
		return s.Access.Tokens.RoleOf(token)
	}
	session := c.Cookies(sessionCookie(c))
	who, known = s.Access.Tokens.RoleOfSession(session, time.Now())
	// Styles and scripts hold no data, and are not worth a query each.
	isAsset := strings.HasPrefix(c.Path(), "/assets/")
	if !known || s.SignOuts.Had(session) || !isAsset && s.SignOuts.Has(c.UserContext(), session) {
		return "", false
	}
	// Nothing that a session fetched may outlast it in the browser's cache.
	c.Set(fiber.HeaderCacheControl, "no-store")
	return who, true
}

// bearerToken passes over any other scheme, which is meant for a proxy in front.
func bearerToken(c *fiber.Ctx) (token string, given bool) {
	scheme, token, _ := strings.Cut(c.Get(fiber.HeaderAuthorization), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}

// stillAdmitted returns a check for an answer that outlasts its request, as its caller may sign out meanwhile.
func (s *server) stillAdmitted(c *fiber.Ctx) func() bool {
	_, byToken := bearerToken(c)
	session := c.Cookies(sessionCookie(c))
	return func() bool {
		if byToken || !s.Access.Locked() {
			return true
		}
		_, current := s.Access.Tokens.RoleOfSession(session, time.Now())
		return current && !s.SignOuts.Had(session)
	}
}

// refuseOtherSites keeps out web pages from elsewhere, which run inside the
// firewall and beside the user's cookies.
func (s *server) refuseOtherSites(c *fiber.Ctx) error {
	// Fiber's Hostname would believe X-Forwarded-Host.
	host := string(c.Request().Header.Host())
	if !s.Access.AllowsHost(host) {
		return api.Errorf(http.StatusForbidden, "this daemon answers to localhost, not to %.100q; behind a proxy, start it with --allow-host NAME", host)
	}
	if s.fromAllowedGame(c) {
		return nil
	}
	if origin := c.Get(fiber.HeaderOrigin); !s.Access.AllowsOrigin(origin, host) {
		if postsBatch(c) {
			// The browser hides this answer from the page, so the status has to tell.
			err := api.Errorf(http.StatusForbidden, "pages from %.100q may not post batches; if that is your game, start the daemon with --allow-origin ORIGIN", origin)
			s.Intake.Refuse(c.IP(), err)
			return err
		}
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

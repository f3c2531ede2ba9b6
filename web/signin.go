package web

import (
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/model"
)

const signInPath = "/signin"

// The page stands alone, since styles and scripts need a sign-in too.
//
//go:embed signin.html
var signInHTML string

var (
	signInPage = template.Must(template.New("signin").Parse(signInHTML))
	// Browsers read a second slash or a backslash as the start of another host, and skip tabs.
	localPath = regexp.MustCompile(`^/([^/\\\x00-\x20][^\x00-\x1f]*)?$`)
)

func (s *server) mountSignIn(app *fiber.App) {
	app.Get(signInPath, func(c *fiber.Ctx) error {
		if !s.Access.Locked() {
			return c.Redirect("/", http.StatusSeeOther)
		}
		return showSignIn(c, http.StatusOK, c.Query("next"), "")
	})
	app.Post(signInPath, s.signIn)
}

func (s *server) signIn(c *fiber.Ctx) error {
	body, err := readBody(c, 64<<10, "send only the token")
	if err != nil {
		return err
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return model.Invalid("bad form; sign in at %s", signInPath)
	}
	if form.Has("out") {
		setSession(c, "", time.Unix(1, 0))
		if s.endSession(c) != nil {
			c.Locals(roleKey{}, nil)
			return showSignIn(c, http.StatusServiceUnavailable, "", "This browser is signed out, but ClickHouse is not answering, so only this daemon knows. "+
				"It will store the sign-out when ClickHouse is back, unless it is restarted first.")
		}
		return c.Redirect(signInPath, http.StatusSeeOther)
	}
	next := form.Get("next")
	who, known := s.Access.Tokens.RoleOf(strings.TrimSpace(form.Get("token")))
	switch {
	case !known:
		s.noteRefusedToken(c, "a sign-in: "+access.WhyRefused(true))
		return showSignIn(c, http.StatusUnauthorized, next, "This daemon does not know that token.")
	case !who.Covers(roleRead):
		return showSignIn(c, http.StatusForbidden, next, "That is the send token, for games. Use the read or admin token.")
	}
	// The session that this replaces could never be signed out of. If the store is down, it is stored later.
	_ = s.endSession(c)
	now := time.Now()
	setSession(c, s.Access.Tokens.Session(who, now), now.Add(access.SessionLife))
	if !localPath.MatchString(next) {
		next = "/"
	}
	return c.Redirect(next, http.StatusSeeOther)
}

// endSession ends the request's session, if it has a genuine one.
func (s *server) endSession(c *fiber.Ctx) error {
	session := c.Cookies(sessionCookie(c))
	if _, genuine := s.Access.Tokens.RoleOfSession(session, time.Now()); !genuine {
		return nil
	}
	return s.SignOuts.Add(c.UserContext(), session)
}

func showSignIn(c *fiber.Ctx, status int, next, problem string) error {
	c.Set(fiber.HeaderContentSecurityPolicy, "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	c.Set(fiber.HeaderCacheControl, "no-store")
	c.Status(status).Type("html", "utf-8")
	return signInPage.Execute(c, map[string]any{"Next": next, "Problem": problem, "Role": callerRole(c)})
}

func setSession(c *fiber.Ctx, value string, expires time.Time) {
	c.Cookie(&fiber.Cookie{
		Name: sessionCookie(c), Value: value, Path: "/", Expires: expires,
		HTTPOnly: true, SameSite: fiber.CookieSameSiteLaxMode, Secure: c.Protocol() == "https",
	})
}

// sessionCookie has the port in its name, or two daemons on one machine would sign each other out.
func sessionCookie(c *fiber.Ctx) string {
	return "telemd_session" + (&url.URL{Host: string(c.Request().Header.Host())}).Port()
}

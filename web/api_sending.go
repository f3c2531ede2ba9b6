package web

import (
	"net/http"
	"reflect"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
)

func (s *server) sendingRoute() route {
	return route{
		method: http.MethodGet, path: "/sending", summary: "Where games publish and, for an administrator, the send token", role: roleRead,
		response: reflect.TypeFor[api.Sending](), handler: s.getSending,
	}
}

func (s *server) getSending(c *fiber.Ctx) error {
	sending := api.Sending{NATSURL: s.Intake.Bus.URL(), TokensOn: s.Access.Locked()}
	if callerRole(c).Covers(roleSend) {
		sending.Token = s.Access.Tokens[roleSend]
	}
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.JSON(sending)
}

package web

import (
	"net/http"
	"reflect"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func (s *server) levelRoutes() []route {
	pictures := []string{"image/png", "image/jpeg"}
	remove := get("/levels", "Take a level's picture away", s.Levels.Delete).as(roleAdmin)
	remove.method = http.MethodDelete
	return []route{
		get("/levels", "List the levels that have a picture for the map", s.Levels.List),
		{
			method: http.MethodPut, path: "/levels", summary: "Set a level's picture, which is the whole body, and its world bounds", role: roleAdmin,
			query: reflect.TypeFor[api.LevelRequest](), bodyTypes: pictures, response: reflect.TypeFor[model.Level](), handler: s.putLevel,
		},
		remove,
		{
			method: http.MethodGet, path: "/levels/picture", summary: "A level's picture", role: roleRead,
			query: reflect.TypeFor[model.LevelKey](), responseTypes: pictures, handler: s.getLevelPicture,
		},
	}
}

func (s *server) putLevel(c *fiber.Ctx) error {
	picture, err := readBody(c, api.MaxAttachmentBytes, "scale the picture down, or save it as a JPEG")
	if err != nil {
		return err
	}
	var request api.LevelRequest
	if err := readQuery(c, &request); err != nil {
		return err
	}
	level, err := s.Levels.Set(c.UserContext(), request, picture)
	if err != nil {
		return err
	}
	return c.JSON(level)
}

func (s *server) getLevelPicture(c *fiber.Ctx) error {
	var key model.LevelKey
	if err := readQuery(c, &key); err != nil {
		return err
	}
	level, picture, err := s.Levels.Picture(c.UserContext(), key)
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, level.MediaType)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.Send(picture)
}

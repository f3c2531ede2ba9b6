package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

// route is one call of the API, with what the OpenAPI document says of it.
type route struct {
	method string
	// path follows apiPrefix, with Fiber's :name for parameters.
	path    string
	summary string
	role    role
	// query, body and response are types of package api, or nil.
	query, body, response reflect.Type
	// bodyTypes and responseTypes list media types other than JSON.
	bodyTypes, responseTypes []string
	handler                  fiber.Handler
}

// none is the request of a route that takes no parameters.
type none struct{}

// get makes a reader's route, whose request is the URL's query.
func get[Request, Response any](path, summary string, serve func(context.Context, Request) (Response, error)) route {
	return route{
		method: http.MethodGet, path: path, summary: summary, role: roleRead,
		query: reflect.TypeFor[Request](), response: reflect.TypeFor[Response](),
		handler: answer(readQuery, serve),
	}
}

// byID serves the thing that the path's :id names.
func byID[Response any](serve func(context.Context, string) (Response, error)) func(context.Context, none) (Response, error) {
	return func(ctx context.Context, _ none) (Response, error) { return serve(ctx, param(ctx, "id")) }
}

// change makes an administrator's route, whose request is a JSON body.
func change[Request, Response any](method, path, summary string, serve func(context.Context, Request) (Response, error)) route {
	return route{
		method: method, path: path, summary: summary, role: roleAdmin,
		body: reflect.TypeFor[Request](), response: reflect.TypeFor[Response](),
		handler: answer(readJSON, serve),
	}
}

// as gives a route another role.
func (r route) as(who role) route {
	r.role = who
	return r
}

type paramsKey struct{}

// param returns a parameter of the path that is being served.
func param(ctx context.Context, name string) string {
	params, _ := ctx.Value(paramsKey{}).(map[string]string)
	if plain, err := url.PathUnescape(params[name]); err == nil {
		return plain
	}
	return params[name]
}

func answer[Request, Response any](read func(*fiber.Ctx, any) error, serve func(context.Context, Request) (Response, error)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		var request Request
		if err := read(c, &request); err != nil {
			return err
		}
		response, err := serve(context.WithValue(c.UserContext(), paramsKey{}, c.AllParams()), request)
		if err != nil {
			return err
		}
		return c.JSON(response)
	}
}

func readQuery(c *fiber.Ctx, into any) error {
	query, err := url.ParseQuery(string(c.Request().URI().QueryString()))
	if err != nil {
		return model.Invalid("bad URL query: %v", err)
	}
	return api.DecodeQuery(query, into, time.Now())
}

const maxJSONBytes = 1 << 20

// readJSON takes an empty body as an empty request.
func readJSON(c *fiber.Ctx, into any) error {
	text, err := readBody(c, maxJSONBytes, "send less at once")
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return model.Invalid("bad request body (%v); %s/openapi.json describes it", err, apiPrefix)
	}
	return nil
}

// bodyStream is the request's body, unread and with no limit.
func bodyStream(c *fiber.Ctx) io.Reader {
	// With neither a length nor chunks there is no body, but the stream would wait for one.
	const unframed = -2
	if c.Request().Header.ContentLength() == unframed {
		return http.NoBody
	}
	if stream := c.Context().RequestBodyStream(); stream != nil {
		return stream
	}
	return bytes.NewReader(c.Request().Body())
}

// readBody reads a body of at most limit bytes; a longer one is refused with the advice.
func readBody(c *fiber.Ctx, limit int, advice string) ([]byte, error) {
	stream := bodyStream(c)
	body := bytes.NewBuffer(make([]byte, 0, min(max(c.Request().Header.ContentLength(), 0), limit)+bytes.MinRead))
	if _, err := io.CopyN(body, stream, int64(limit)+1); err != nil && !errors.Is(err, io.EOF) {
		return nil, model.Invalid("the request's body was cut short: %v", err)
	}
	if body.Len() > limit {
		// A sender that is still writing would see a reset, and never the reason.
		_, _ = io.CopyN(io.Discard, stream, 64<<20)
		return nil, api.Errorf(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes; %s", limit, advice)
	}
	if body.Len() < c.Request().Header.ContentLength() {
		return nil, model.Invalid("the request's body was cut short")
	}
	return body.Bytes(), nil
}

// Package levels checks and keeps the pictures that maps are drawn over.
package levels

import (
	"bytes"
	"context"
	"errors"
	"image"
	_ "image/jpeg" // for image.Decode
	_ "image/png"  // for image.Decode
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
	"github.com/telemd/telemd/internal/store"
	"github.com/telemd/telemd/telemetry"
)

// mostPixels bounds each side, and so the memory that checking or showing a picture takes.
const mostPixels = 4096

var gameName = regexp.MustCompile(`^[\w-]{1,64}$`)

// Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	Now   func() time.Time
}

// Set stores a level's picture. One that is refused leaves the old one in place.
func (s *Service) Set(ctx context.Context, req api.LevelRequest, picture []byte) (model.Level, error) {
	level := model.Level{LevelKey: req.LevelKey, Added: s.Now().UTC().Truncate(time.Millisecond)}
	if !gameName.MatchString(req.Game) {
		return level, model.Invalid("name the game, in 1 to 64 letters, digits, _ or -")
	}
	for _, text := range []string{req.Scenario, req.Zone} {
		if len(text) > telemetry.MaxNameBytes || !utf8.ValidString(text) {
			return level, model.Invalid("a scenario or a zone has up to %d bytes of UTF-8", telemetry.MaxNameBytes)
		}
	}
	var err error
	if level.Bounds, err = parseBounds(req.Bounds); err != nil {
		return level, err
	}
	size, format, err := checkPicture(picture)
	if err != nil {
		return level, err
	}
	level.YDown, level.MediaType, level.Width, level.Height = req.YDown, "image/"+format, uint32(size.Width), uint32(size.Height)
	return level, s.Store.PutLevel(ctx, level, picture)
}

// List returns the levels that have a picture.
func (s *Service) List(ctx context.Context, f api.LevelFilter) ([]model.Level, error) {
	return s.Store.Levels(ctx, f.Game)
}

// Picture returns a level with its picture's bytes.
func (s *Service) Picture(ctx context.Context, key model.LevelKey) (model.Level, []byte, error) {
	return s.Store.Level(ctx, key)
}

// Delete takes a level's picture away, and returns the level as it was.
func (s *Service) Delete(ctx context.Context, key model.LevelKey) (model.Level, error) {
	level, _, err := s.Store.Level(ctx, key)
	if err != nil {
		return level, err
	}
	return level, s.Store.DeleteLevel(ctx, level)
}

func parseBounds(text string) (b model.Bounds, err error) {
	const form = "write MIN_X,MIN_Y,MAX_X,MAX_Y in the units of pos/x and pos/y, as in -2000,-1500.5,2000,1500.5"
	parts, fields := strings.Split(text, ","), []*float64{&b.MinX, &b.MinY, &b.MaxX, &b.MaxY}
	if len(parts) != len(fields) {
		return b, model.Invalid("the bounds %.80q are not four numbers; %s", text, form)
	}
	for i, part := range parts {
		*fields[i], err = strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || !(math.Abs(*fields[i]) <= math.MaxFloat32) {
			return b, model.Invalid("%.40q in the bounds is no position; %s", part, form)
		}
	}
	switch {
	case b.MinX >= b.MaxX:
		return b, model.Invalid("in the bounds, MIN_X (%g) must be below MAX_X (%g); %s", b.MinX, b.MaxX, form)
	case b.MinY >= b.MaxY:
		return b, model.Invalid("in the bounds, MIN_Y (%g) must be below MAX_Y (%g); if y grows down the picture, swap them and set --y-down", b.MinY, b.MaxY)
	}
	return b, nil
}

// checkPicture reads all of it, since a browser would show a damaged one as a blank.
func checkPicture(picture []byte) (size image.Config, format string, err error) {
	size, format, err = image.DecodeConfig(bytes.NewReader(picture))
	switch {
	case len(picture) == 0:
		return size, format, model.Invalid("the picture is empty; give a PNG or a JPEG file")
	case errors.Is(err, image.ErrFormat), err == nil && format != "png" && format != "jpeg":
		kind, _, _ := strings.Cut(http.DetectContentType(picture), ";")
		return size, format, api.Errorf(http.StatusUnsupportedMediaType, "the picture is no PNG or JPEG, but looks like %s; save it as one of those", kind)
	case err == nil && (max(size.Width, size.Height) > mostPixels || min(size.Width, size.Height) < 1):
		return size, format, model.Invalid("the picture is %d by %d pixels; scale it to at most %d a side", size.Width, size.Height, mostPixels)
	case err == nil:
		_, _, err = image.Decode(bytes.NewReader(picture))
	}
	if err != nil {
		return size, format, model.Invalid("the picture is damaged or cut short (%v); save it again", err)
	}
	return size, format, nil
}

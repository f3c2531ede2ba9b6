package store

import (
	"context"

	"github.com/telemd/telemd/internal/model"
)

const levelColumns = "game, scenario, zone, min_x, min_y, max_x, max_y, y_down, media_type, width, height, added"

func levelFields(l *model.Level) []any {
	return []any{&l.Game, &l.Scenario, &l.Zone, &l.MinX, &l.MinY, &l.MaxX, &l.MaxY, &l.YDown, &l.MediaType, &l.Width, &l.Height, &l.Added}
}

// PutLevel stores a level's picture in place of any older one.
func (s *Store) PutLevel(ctx context.Context, level model.Level, picture []byte) error {
	return s.insert(ctx, "level_rows", levelColumns+", content", [][]any{append(rowsOf(levelFields, level)[0], picture)})
}

// DeleteLevel takes a level's picture away.
func (s *Store) DeleteLevel(ctx context.Context, level model.Level) error {
	return s.PutLevel(ctx, model.Level{LevelKey: level.LevelKey, Added: level.Added}, []byte{})
}

// Levels lists the levels of some games, or of all, that have a picture.
func (s *Store) Levels(ctx context.Context, games []string) ([]model.Level, error) {
	w := where{"width > 0"}
	w.in("game", games)
	return collect(ctx, s, scanFields(levelFields), "SELECT "+levelColumns+" FROM level_rows FINAL WHERE "+w.String()+" ORDER BY game, scenario, zone")
}

// Level returns a level with its picture.
func (s *Store) Level(ctx context.Context, key model.LevelKey) (model.Level, []byte, error) {
	var picture []byte
	found, err := collect(ctx, s, scanFields(func(l *model.Level) []any { return append(levelFields(l), &picture) }),
		"SELECT "+levelColumns+", content FROM level_rows FINAL WHERE width > 0 AND game = "+quote(key.Game)+
			" AND scenario = "+quote(key.Scenario)+" AND zone = "+quote(key.Zone))
	switch {
	case err != nil:
		return model.Level{}, nil, err
	case len(found) == 0:
		return model.Level{}, nil, model.NotFound("the game %.80q has no picture for the scenario %.80q and the zone %.80q; `telemd level` lists them",
			key.Game, key.Scenario, key.Zone)
	}
	return found[0], picture, nil
}

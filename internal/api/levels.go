package api

import "github.com/telemd/telemd/internal/model"

// LevelRequest comes with a level's picture.
type LevelRequest struct {
	model.LevelKey
	// Bounds is MIN_X,MIN_Y,MAX_X,MAX_Y.
	Bounds string `json:"bounds"`
	// YDown says that y grows from the picture's top to its bottom.
	YDown bool `json:"y_down,omitempty"`
}

// LevelFilter selects the levels that have a picture.
type LevelFilter struct {
	Game []string `json:"game,omitempty"`
}

package conformance_test

import (
	"testing"

	"github.com/telemd/telemd/internal/dev/godottest"
)

func init() {
	drivers["godot"] = func(t *testing.T) launcher {
		program, args := godottest.Project(t, "", map[string]string{"main": godottest.Script(t, "driver.gd")})
		return func(env map[string]string) game { return process(t, env, program, args...) }
	}
}

package conformance_test

import (
	"path/filepath"
	"testing"

	"github.com/telemd/telemd/internal/dev/sdktest"
)

func init() {
	for _, sanitizer := range sdktest.Sanitizers {
		drivers["cpp-"+sanitizer] = func(t *testing.T) launcher {
			driver := filepath.Join(sdktest.Sanitized(t, sanitizer, "telemd_driver"), "telemd_driver")
			return func(env map[string]string) game { return process(t, env, driver) }
		}
	}
}

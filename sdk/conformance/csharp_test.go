package conformance_test

import (
	"testing"

	"github.com/telemd/telemd/internal/dev/sdktest"
)

func init() {
	drivers["csharp"] = func(t *testing.T) launcher {
		dotnet, assembly := sdktest.CSharp(t)
		return func(env map[string]string) game { return process(t, env, dotnet, assembly, "drive") }
	}
}

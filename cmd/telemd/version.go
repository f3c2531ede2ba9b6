package main

import (
	"runtime"

	"github.com/telemd/telemd/internal/lib/version"
)

type versionCmd struct{ jsonFlag }

func (c *versionCmd) Run(e *env) error {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	return c.print(e, map[string]string{"version": version.String(), "go": runtime.Version(), "platform": platform}, func() error {
		e.printf("telemd %s (%s, %s)\n", version.String(), runtime.Version(), platform)
		return nil
	})
}

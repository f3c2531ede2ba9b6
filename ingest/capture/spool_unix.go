//go:build !windows

package capture

import "os"

// createScratchFile returns a file that is gone once it is closed, or the program ends.
func createScratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "telemd-archive-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

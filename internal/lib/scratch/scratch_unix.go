//go:build !windows

package scratch

import "os"

// Create returns a file that is gone once it is closed, or the program ends.
func Create() (*os.File, error) {
	file, err := os.CreateTemp("", "telemd-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

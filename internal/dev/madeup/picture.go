package madeup

import (
	"bytes"
	"image"
	"image/png"
)

// Picture returns a black PNG.
func Picture(width, height int) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, width, height))) // a buffer takes any write
	return file.Bytes()
}

// Package text forwards to internal/lib/text, until the last reader imports that.
package text

import "github.com/telemd/telemd/internal/lib/text"

// String and Clip are those of internal/lib/text.
var String, Clip = text.String, text.Clip

// Package digest makes the short hashes in ids.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Of is a short hash of some strings. Stored ids are made with it, so it never changes.
func Of(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

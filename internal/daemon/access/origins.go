package access

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// ParseOrigin spells a site's address as browsers do in the Origin header.
func ParseOrigin(address string) (string, error) {
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(address)))
	if err != nil || u.Scheme == "" || u.Hostname() == "" || strings.Contains(u.Host, "*") {
		return "", fmt.Errorf("%.100q is not an origin; write each in full, as in https://game.example.com or http://localhost:5173", address)
	}
	origin := u.Scheme + "://" + u.Host
	if strings.TrimSuffix(u.String(), "/") != origin {
		return "", fmt.Errorf("a browser tells only a page's origin, so write %s, which lets in all of that site", origin)
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return strings.TrimSuffix(origin, usualPort), nil
}

// TakesBatchesFrom reports whether pages of another site may post batches.
func (p Policy) TakesBatchesFrom(origin string) bool { return slices.Contains(p.origins, origin) }

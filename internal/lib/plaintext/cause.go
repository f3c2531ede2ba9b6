package plaintext

import "strings"

// CauseNote tells more agents from dearer ones, as in " (more agents)". It is
// empty for the cost of anything but a tier. The arguments are an analysis.Cause's fields.
func CauseNote(stat, kind string, ms float64) string {
	isTier := strings.HasPrefix(strings.ToLower(stat), "tier_ms/")
	count, cost := "more", "dearer"
	if ms < 0 {
		count, cost = "fewer", "cheaper"
	}
	switch {
	case kind == "count" && isTier:
		return " (" + count + " agents)"
	case kind == "count":
		return " (" + count + " of them)"
	case isTier:
		return " (" + cost + " agents)"
	}
	return ""
}

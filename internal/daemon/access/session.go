package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"
)

// SessionLife is how long a browser stays signed in.
const SessionLife = 30 * 24 * time.Hour

// Session returns a cookie's value for a browser that showed the role's token.
// It is signed with the token rather than holding it, so it works on every
// daemon of a cluster, opens no NATS connection, and dies when the token changes.
func (t Tokens) Session(role Role, now time.Time) string {
	return t.sign(role, strconv.FormatInt(now.Add(SessionLife).Unix(), 10))
}

// RoleOfSession returns the role of a session that is genuine and current.
func (t Tokens) RoleOfSession(session string, now time.Time) (Role, bool) {
	name, rest, _ := strings.Cut(session, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	role := Role(name)
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	if err != nil || now.Unix() >= seconds || t[role] == "" || !hmac.Equal([]byte(session), []byte(t.sign(role, expiry))) {
		return "", false
	}
	return role, true
}

func (t Tokens) sign(role Role, expiry string) string {
	claim := string(role) + "." + expiry
	mac := hmac.New(sha256.New, []byte(t[role]))
	mac.Write([]byte(claim))
	return claim + "." + hex.EncodeToString(mac.Sum(nil))
}

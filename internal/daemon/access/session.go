package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// SessionLife is how long a browser stays signed in.
const SessionLife = 30 * 24 * time.Hour

// Session returns a cookie's value for a browser that showed the role's token.
// It is signed with the token rather than holding it, so it works on every
// daemon of a cluster, opens no NATS connection, and dies when the token changes.
// No two are alike, so that each can be ended alone.
func (t Tokens) Session(role Role, now time.Time) string {
	return t.sign(role, fmt.Sprintf("%s.%d.%s", role, now.Add(SessionLife).Unix(), rand.Text()))
}

// RoleOfSession returns the role of a session that is genuine and has not
// expired. SignOuts says whether it has been ended.
func (t Tokens) RoleOfSession(session string, now time.Time) (Role, bool) {
	name, rest, _ := strings.Cut(session, ".")
	expiry, _, _ := strings.Cut(rest, ".")
	role, claim := Role(name), session[:max(strings.LastIndexByte(session, '.'), 0)]
	seconds, err := strconv.ParseInt(expiry, 10, 64)
	if err != nil || now.Unix() >= seconds || t[role] == "" || !hmac.Equal([]byte(session), []byte(t.sign(role, claim))) {
		return "", false
	}
	return role, true
}

func (t Tokens) sign(role Role, claim string) string {
	mac := hmac.New(sha256.New, []byte(t[role]))
	mac.Write([]byte(claim))
	return claim + "." + hex.EncodeToString(mac.Sum(nil))
}

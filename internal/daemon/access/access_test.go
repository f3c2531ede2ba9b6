package access_test

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/dev/testenv"
)

func policy(t *testing.T, dir string, opts access.Options, listening ...string) access.Policy {
	t.Helper()
	p, err := access.NewPolicy(dir, opts, listening...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAnyAddressButLoopbackRequiresTokens(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:7470": false, "127.9.9.9:0": false, "[::1]:7470": false, "localhost:7470": false,
		"0.0.0.0:7470": true, ":7470": true, "[::]:7470": true, "192.0.2.7:7470": true, "7470": true,
	} {
		if got := policy(t, t.TempDir(), access.Options{}, "127.0.0.1:1", address).Locked(); got != want {
			t.Errorf("%s: locked = %t, want %t", address, got, want)
		}
	}
}

func TestTokensAreMadeOnceAndGivenOnesAreNotSaved(t *testing.T) {
	dir := t.TempDir()
	const mine = "my-own-read-token"
	t.Setenv("TELEMD_READ_TOKEN", mine+"\r\n")
	opts := access.Options{Tokens: access.FromEnv()}
	first := policy(t, dir, opts).Tokens
	if again := policy(t, dir, opts).Tokens; len(first) != 3 || first[access.Read] != mine || !maps.Equal(first, again) {
		t.Fatalf("tokens = %v, then %v", first, again)
	}
	if saved, _ := access.Saved(dir); len(saved) != 2 || saved[access.Read] != "" {
		t.Errorf("saved = %v", saved)
	}
	if info, _ := os.Stat(filepath.Join(dir, access.TokenFile)); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode = %v", info.Mode())
	}

	if err := access.Rotate(dir, access.Send); err != nil {
		t.Fatal(err)
	}
	rotated := policy(t, dir, opts).Tokens
	if _, ok := rotated.RoleOf(first[access.Send]); ok || rotated[access.Admin] != first[access.Admin] {
		t.Errorf("after rotating the send token: %v", rotated)
	}
	if err := access.Rotate(dir, access.Read); err == nil || !strings.Contains(err.Error(), "TELEMD_READ_TOKEN") {
		t.Errorf("rotating a given token: %v", err)
	}
}

func TestMistakesAreNamedWithoutTheSecret(t *testing.T) {
	fails := func(opts access.Options, file, want string) {
		t.Helper()
		dir := t.TempDir()
		if file != "" {
			_ = os.WriteFile(filepath.Join(dir, access.TokenFile), []byte(file), 0o600)
		}
		_, err := access.NewPolicy(dir, opts, ":7470")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("error = %v, want one with %q", err, want)
		}
	}
	long := strings.Repeat("hunter", 3)
	fails(access.Options{Tokens: access.Tokens{access.Send: "hunter2"}}, "", "TELEMD_SEND_TOKEN must be 16")
	fails(access.Options{Tokens: access.Tokens{access.Send: long + "@"}}, "", "TELEMD_SEND_TOKEN must be 16")
	fails(access.Options{Tokens: access.Tokens{access.Send: long, access.Admin: long}}, "", "same as the send token")
	fails(access.Options{}, "hunter2", "delete it")
	fails(access.Options{}, "null", "delete it")
	fails(access.Options{}, `{"admin": "hunter2"}`, "the admin token in")
	fails(access.Options{CertFile: "cert.pem"}, "", "go together")
	fails(access.Options{CertFile: "cert.pem", KeyFile: "key.pem"}, "", "cert.pem")
}

func TestSessions(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	tokens := policy(t, t.TempDir(), access.Options{RequireTokens: true}).Tokens
	session := tokens.Session(access.Read, now)
	if role, _ := tokens.RoleOfSession(session, now.Add(time.Hour)); role != access.Read || strings.Contains(session, tokens[access.Read]) {
		t.Errorf("session %s has role %q", session, role)
	}
	refused := func(why string, tokens access.Tokens, session string, at time.Time) {
		t.Helper()
		if _, ok := tokens.RoleOfSession(session, at); ok {
			t.Errorf("accepted a session that is %s", why)
		}
	}
	refused("expired", tokens, session, now.Add(access.SessionLife))
	refused("promoted", tokens, strings.Replace(session, "read", "admin", 1), now)
	refused("prolonged", tokens, strings.Replace(session, ".18", ".19", 1), now)
	refused("of an old token", access.Tokens{access.Read: "another"}, session, now)
	refused("signed with no key", tokens, tokens.Session("root", now), now)
	refused("empty", tokens, "", now)
}

func TestHostsAndOrigins(t *testing.T) {
	p := policy(t, t.TempDir(), access.Options{Hosts: []string{"Perf.Example.com", "https://proxy.example:8443/", ""}})
	for host, want := range map[string]bool{
		"127.0.0.1:7470": true, "LOCALHOST": true, "localhost.:1": true, "[::1]:7470": true, "perf.example.com:443": true, "proxy.example": true,
		"": false, "evil.example:7470": false, "127.0.0.1.evil.example": false, "localhost.evil.example": false, "0.0.0.0:7470": false,
	} {
		if p.AllowsHost(host) != want {
			t.Errorf("host %q: allowed = %t", host, !want)
		}
	}
	for origin, want := range map[string]bool{
		"": true, "http://127.0.0.1:7470": true, "https://perf.example.com": true,
		"null": false, "http://127.0.0.1:3000": false, "http://evil.example": false, "http://127.0.0.1:7470@evil.example": false, "file://": false,
	} {
		if p.AllowsOrigin(origin, "127.0.0.1:7470") != want {
			t.Errorf("origin %q: allowed = %t", origin, !want)
		}
	}
}

func TestRenewedCertificateIsPickedUp(t *testing.T) {
	old, renewed := time.Unix(2e9, 0), time.Unix(3e9, 0)
	cert, key, _ := testenv.Certificate(t, old)
	config := policy(t, t.TempDir(), access.Options{CertFile: cert, KeyFile: key}).TLS
	wantExpiry := func(want time.Time) {
		t.Helper()
		if pair, err := config.GetCertificate(nil); err != nil || !pair.Leaf.NotAfter.Equal(want) {
			t.Errorf("the certificate in use does not expire at %v (error %v)", want, err)
		}
	}
	newCert, newKey, _ := testenv.Certificate(t, renewed)
	_ = os.Chtimes(newCert, old, old)
	_ = os.Rename(newCert, cert)
	wantExpiry(old)
	_ = os.Rename(newKey, key)
	wantExpiry(renewed)
}

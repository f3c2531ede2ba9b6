// Package access decides who may use a daemon: its tokens and their roles, the
// browser's sign-in, the hosts it answers to, and its certificate.
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/telemd/telemd/internal/lib/atomicfile"
)

// Role is what a token allows.
type Role string

// Send and Read allow nothing of each other's; Admin allows everything.
const (
	Send  Role = "send"
	Read  Role = "read"
	Admin Role = "admin"
)

// Roles lists them, weakest first.
func Roles() []Role { return []Role{Send, Read, Admin} }

// Covers reports whether a holder of r may do what needs the other role.
func (r Role) Covers(needed Role) bool { return r == needed || r == Admin }

// Env names the variable that sets the role's token.
func (r Role) Env() string { return "TELEMD_" + strings.ToUpper(string(r)) + "_TOKEN" }

// Tokens holds the secret of each role.
type Tokens map[Role]string

// TokenFile is where, in the data folder, generated tokens are kept.
const TokenFile = "tokens.json"

// A token has to fit in a header, and in a NATS URL as it is.
var tokenForm = regexp.MustCompile(`^[A-Za-z0-9._~+=-]{16,256}$`)

// FromEnv returns the tokens that the environment sets. They have no flags,
// since anyone on the machine can read a process's arguments.
func FromEnv() Tokens {
	tokens := Tokens{}
	for _, role := range Roles() {
		if token := strings.TrimSpace(os.Getenv(role.Env())); token != "" {
			tokens[role] = token
		}
	}
	return tokens
}

// Saved returns the tokens that were generated in a data folder, if any were.
func Saved(dataDir string) (Tokens, error) {
	path := filepath.Join(dataDir, TokenFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Tokens{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the tokens: %w; run this as the daemon's user", err)
	}
	var tokens Tokens
	if json.Unmarshal(content, &tokens) != nil || tokens == nil {
		// The decoder's complaint could quote a token.
		return nil, fmt.Errorf(`%s is not JSON like {"send": "...", "read": "...", "admin": "..."}; correct it, or delete it to get new tokens`, path)
	}
	return tokens, nil
}

// Complete returns a token for every role: the given one, else the saved one,
// else a new one, which it saves.
func Complete(dataDir string, given Tokens) (Tokens, error) {
	all, toSave, err := complete(dataDir, given)
	if err == nil && toSave != nil {
		err = save(dataDir, toSave)
	}
	return all, err
}

// Check reports what Complete would object to, and saves nothing.
func Check(dataDir string, given Tokens) error {
	_, _, err := complete(dataDir, given)
	return err
}

func complete(dataDir string, given Tokens) (all, toSave Tokens, err error) {
	saved, err := Saved(dataDir)
	if err != nil {
		return nil, nil, err
	}
	all, holder := Tokens{}, map[string]Role{}
	for _, role := range Roles() {
		token, source := given[role], role.Env()
		if token == "" {
			if saved[role] == "" {
				saved[role], toSave = generate(role), saved
			}
			token, source = saved[role], fmt.Sprintf("the %s token in %s", role, filepath.Join(dataDir, TokenFile))
		}
		if !tokenForm.MatchString(token) {
			return nil, nil, fmt.Errorf("%s must be 16 to 256 letters, digits or ._~+=-; `openssl rand -hex 20` makes one", source)
		}
		if other, taken := holder[token]; taken {
			return nil, nil, fmt.Errorf("%s is the same as the %s token; give each role its own", source, other)
		}
		all[role], holder[token] = token, role
	}
	return all, toSave, nil
}

// Rotate replaces a saved token with a new one.
func Rotate(dataDir string, role Role) error {
	saved, err := Saved(dataDir)
	if err != nil {
		return err
	}
	if saved[role] == "" {
		return fmt.Errorf("%s holds no %s token; if it comes from %s, change it there", dataDir, role, role.Env())
	}
	saved[role] = generate(role)
	content, err := encode(saved)
	if err != nil {
		return err
	}
	// Written in place, the file keeps its owner even when root does this.
	return os.WriteFile(filepath.Join(dataDir, TokenFile), content, 0o600)
}

// The prefix shows at a glance which token is about to go into a game's build.
func generate(role Role) string { return "telemd_" + string(role) + "_" + rand.Text() }

func encode(tokens Tokens) ([]byte, error) {
	content, err := json.MarshalIndent(tokens, "", "  ")
	return append(content, '\n'), err
}

func save(dataDir string, tokens Tokens) error {
	content, err := encode(tokens)
	if err == nil {
		err = atomicfile.Write(filepath.Join(dataDir, TokenFile), content)
	}
	if err != nil {
		return fmt.Errorf("cannot save the tokens: %w", err)
	}
	return nil
}

// RoleOf returns the role of a token, in a time that tells nothing of the others.
func (t Tokens) RoleOf(token string) (role Role, ok bool) {
	offered := sha256.Sum256([]byte(token))
	for candidate, secret := range t {
		if known := sha256.Sum256([]byte(secret)); subtle.ConstantTimeCompare(offered[:], known[:]) == 1 && secret != "" {
			role, ok = candidate, true
		}
	}
	return role, ok
}

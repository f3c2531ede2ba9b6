package engine

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/telemd/telemd/internal/lib/atomicfile"
)

const (
	daemonUser = "telemd"
	readerUser = "reader"
	// oldAccessFile is where the first release kept the logins, inside the engine's folder.
	oldAccessFile = "access.json"

	// Ports are picked below the kernel's ephemeral range, so that no outgoing
	// connection takes ours while the engine restarts.
	lowestPort = 20_000
	portRange  = 10_000
)

// access is kept in the data folder, so that a notebook's login outlives a restart.
type access struct {
	Port           int    `json:"port"`
	Password       string `json:"password"`
	ReaderPassword string `json:"reader_password"`
}

// accessPath is beside the engine's folder, since the engine may read all that is in it.
func accessPath(dir string) string { return filepath.Clean(dir) + "-access.json" }

// Move renames the folder of a stopped engine, and takes its logins along.
func Move(from, to string) error {
	if err := os.Rename(accessPath(from), accessPath(to)); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Logins returns the DSNs of the engine that last ran in dir, which may be running still.
func Logins(dir string) (dsn, readerDSN string, err error) {
	a, err := readAccess(dir)
	if err != nil {
		return "", "", err
	}
	return a.dsn(), a.readerDSN(), nil
}

func readAccess(dir string) (access, error) {
	var a access
	// Where both files exist, the first release ran last.
	path := filepath.Join(dir, oldAccessFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		path = accessPath(dir)
		content, err = os.ReadFile(path)
	}
	if err != nil {
		return a, err
	}
	if json.Unmarshal(content, &a) != nil || a.Password == "" || a.ReaderPassword == "" {
		return a, fmt.Errorf("%s is damaged; delete it to get new passwords, which leaves the data as it is", path)
	}
	return a, nil
}

func prepareAccess(dir string, port int) (access, error) {
	saved, err := readAccess(dir)
	a := saved
	if errors.Is(err, fs.ErrNotExist) {
		a = access{Password: rand.Text(), ReaderPassword: rand.Text()}
	} else if err != nil {
		return a, err
	}
	if a.Port, err = choosePort(port, saved.Port); err != nil {
		return a, err
	}
	content, err := json.Marshal(a)
	if err != nil {
		return a, err
	}
	if err := atomicfile.Write(accessPath(dir), content); err != nil {
		return a, fmt.Errorf("cannot save ClickHouse's logins: %w", err)
	}
	return a, os.RemoveAll(filepath.Join(dir, oldAccessFile))
}

func choosePort(asked, last int) (int, error) {
	if asked != 0 {
		if err := tryPort(asked); err != nil {
			return 0, fmt.Errorf("ClickHouse cannot have port %d: %w; stop what uses it, or choose another", asked, err)
		}
		return asked, nil
	}
	if last != 0 && tryPort(last) == nil {
		return last, nil
	}
	var err error
	for range 100 {
		port := lowestPort + mathrand.IntN(portRange)
		if err = tryPort(port); err == nil {
			return port, nil
		}
	}
	return 0, fmt.Errorf("no free loopback port for ClickHouse: %w", err)
}

func tryPort(port int) error {
	listener, err := net.Listen("tcp", loopback(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func (a access) dsn() string       { return a.url(daemonUser, a.Password) }
func (a access) readerDSN() string { return a.url(readerUser, a.ReaderPassword) }

func (a access) url(user, password string) string {
	u := url.URL{Scheme: "clickhouse", User: url.UserPassword(user, password), Host: loopback(a.Port), Path: Database}
	return u.String()
}

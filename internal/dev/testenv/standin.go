package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/telemd/telemd/internal/lib/npmpkg"
)

// standInScript takes an official server's arguments, and runs the built-in
// engine on the folder and port that its config names, with the login that the engine boots by.
const standInScript = `#!/bin/bash
set -eu
[[ $1 == server ]]
[[ $2 != --version ]] || exec echo 'ClickHouse server version %s (official build).'
config=${2#--config-file=}
setting() { sed -n "s|^  <$1>\(.*\)</$1>|\1|p" "$config"; }
dir=$(dirname "$(setting path)")
mkdir -p "$dir/users.d"
echo '<clickhouse><users><default><password/><profile>boot</profile><grants>
<query>GRANT SYSTEM LISTEN ON *.*</query><query>GRANT SELECT ON system.numbers</query>
</grants></default></users></clickhouse>' >"$dir/users.d/boot.xml"
# A server does not end with its parent, so this input never closes.
[[ -p $dir/input ]] || mkfifo "$dir/input"
exec -a telemd-clickhouse '%s' '%s' "$dir" "$(setting tcp_port)" <>"$dir/input"
`

// ClickHouseBinary returns a stand-in for an official server of the given version, since neither
// Debian nor conda-forge has a current one. It has the server's command line, and the built-in engine's SQL.
func ClickHouseBinary(t testing.TB, version string) (path string) {
	t.Helper()
	NeedEngine(t)
	Need(t, "bash")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir, err := npmpkg.ChDB().Dir(t.Context(), os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	path = filepath.Join(t.TempDir(), "clickhouse")
	if err := os.WriteFile(path, fmt.Appendf(nil, standInScript, version, self, filepath.Join(dir, npmpkg.ChDB().Marker)), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

package engine

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"text/template"

	"github.com/telemd/telemd/internal/lib/atomicfile"
)

const configFile = "config.xml"

//go:embed config.xml users.xml
var templates embed.FS

func (e *Engine) writeConfig() error {
	parsed, err := template.ParseFS(templates, "*.xml")
	if err != nil {
		return err
	}
	values := map[string]any{
		"Dir":        e.opts.Dir,
		"Official":   e.opts.Binary != "",
		"Port":       e.access.Port,
		"BackupDir":  BackupFolder(e.opts.Dir),
		"MaxMemory":  e.opts.MaxMemory,
		"Fsync":      e.opts.Fsync,
		"Database":   Database,
		"DaemonHash": fmt.Sprintf("%x", sha256.Sum256([]byte(e.access.Password))),
		"ReaderHash": fmt.Sprintf("%x", sha256.Sum256([]byte(e.access.ReaderPassword))),
	}
	for _, file := range parsed.Templates() {
		var content bytes.Buffer
		if err := file.Execute(&content, values); err != nil {
			return err
		}
		if err := atomicfile.Write(filepath.Join(e.opts.Dir, file.Name()), content.Bytes()); err != nil {
			return err
		}
	}
	return os.MkdirAll(BackupFolder(e.opts.Dir), 0o700)
}

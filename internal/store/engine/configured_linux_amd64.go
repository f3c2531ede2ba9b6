package engine

import (
	"bytes"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// configured is what a user's own settings and links ask the engine to reach, beyond its folder.
type configured struct {
	dir         string
	read, write []string
	// create is the folders of write that ClickHouse would make, which a rule needs to exist.
	create []string
	// listFolders is set when ClickHouse looks for files by a pattern, which it does from the root down.
	listFolders bool
	scanned     []string
}

func configuredPaths(dir string) configured {
	c := configured{dir: dir}
	folder := os.DirFS(dir)
	for _, pattern := range []string{"*", "*/*", "db/store/*"} {
		names, _ := fs.Glob(folder, pattern)
		for _, name := range names {
			if _, err := fs.ReadLink(folder, name); err == nil {
				c.write = append(c.write, filepath.Join(dir, name))
			}
		}
	}
	c.scanMatches(dir, "*.d/*")
	return c
}

// scanMatches takes in the files of settings that match. ClickHouse reports those that are malformed.
func (c *configured) scanMatches(dir, pattern string) {
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, name := range names {
		file := filepath.Join(dir, name)
		content, err := os.ReadFile(file)
		if err != nil || slices.Contains(c.scanned, file) {
			continue
		}
		c.scanned, c.read = append(c.scanned, file), append(c.read, file)
		// The library is built without YAML.
		if ext := filepath.Ext(file); ext == ".xml" || ext == ".conf" {
			c.scan(content)
		}
	}
}

// add takes in one setting, given the names that lead to it.
func (c *configured) add(names []string, value string) {
	name, path := names[len(names)-1], filepath.Clean(value)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir, path)
	}
	isDisk := slices.Contains(names, "storage_configuration") && strings.HasSuffix(name, "path")
	switch {
	case isDisk, name == "tmp_path", name == "allowed_path", name == "filesystem_caches_path":
		c.write, c.create = append(c.write, path), append(c.create, path)
	case name == "log", name == "errorlog":
		c.write, c.create = append(c.write, filepath.Dir(path)), append(c.create, filepath.Dir(path))
	case name == "include_from", strings.HasSuffix(name, "_config"):
		c.listFolders = true
		c.scanMatches("/", path[1:])
	case name == "command":
		c.read = append(c.read, "/bin", "/usr/bin", "/usr/share", "/usr/local/bin", "/usr/local/lib")
		for word := range strings.FieldsSeq(value) {
			c.add([]string{"argument"}, word)
		}
	case strings.Contains(value, "/") && path != "/":
		c.read = append(c.read, path)
	}
}

func (c *configured) scan(content []byte) {
	var names []string
	decoder := xml.NewDecoder(bytes.NewReader(content))
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		switch token := token.(type) {
		case xml.StartElement:
			names = append(names, token.Name.Local)
		case xml.EndElement:
			names = names[:len(names)-1]
		case xml.CharData:
			if value := strings.TrimSpace(string(token)); value != "" && len(names) > 0 {
				c.add(names, value)
			}
		}
	}
}

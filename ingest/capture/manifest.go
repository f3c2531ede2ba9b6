package capture

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/internal/lib/yamlerr"
	"github.com/telemd/telemd/telemetry"
)

const maxManifestBytes = 16 << 20

// manifest labels a folder's captures. It is YAML, and so may be JSON.
type manifest struct {
	Run      manifestRun     `yaml:"run"`
	Pattern  string          `yaml:"pattern"`
	SkipS    float64         `yaml:"skip_s"`
	Captures []manifestEntry `yaml:"captures"`

	path string
	// entries holds each of Captures by its file's absolute path, and attached their attachments'.
	entries  map[string]*manifestEntry
	attached map[string]bool
}

type manifestEntry struct {
	File        string      `yaml:"file"`
	Zone        string      `yaml:"zone"`
	Run         manifestRun `yaml:"run"`
	SkipS       float64     `yaml:"skip_s"`
	Attachments []string    `yaml:"attachments"`
}

// manifestRun is the fields of a run that a manifest may set.
type manifestRun struct {
	Game        string             `yaml:"game"`
	Build       string             `yaml:"build"`
	BuildTime   manifestTime       `yaml:"build_time"`
	Branch      string             `yaml:"branch"`
	Commit      string             `yaml:"commit"`
	BuildConfig string             `yaml:"build_config"`
	Kind        string             `yaml:"kind"`
	Device      string             `yaml:"device"`
	Machine     string             `yaml:"machine"`
	Hardware    telemetry.Hardware `yaml:"hardware"`
	Scenario    string             `yaml:"scenario"`
	Config      string             `yaml:"config"`
	TargetFPS   float64            `yaml:"target_fps"`
	Started     manifestTime       `yaml:"started"`
	Match       string             `yaml:"match"`
	Role        string             `yaml:"role"`
	Labels      map[string]string  `yaml:"labels"`
	Settings    map[string]string  `yaml:"settings"`
}

// manifestTime is a date or a time, whose error names its line.
type manifestTime struct{ time.Time }

func (t *manifestTime) UnmarshalYAML(node *yaml.Node) error {
	// JSON has to put a date in quotes, where YAML would take it for text.
	unquoted := yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}
	err := unquoted.Decode(&t.Time)
	for _, layout := range []string{"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if err != nil {
			t.Time, err = time.Parse(layout, strings.Replace(node.Value, " ", "T", 1))
		}
	}
	if err != nil || node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: %.40q is not a date; write 2026-03-02 or 2026-03-02T01:10:00Z", node.Line, node.Value)
	}
	return nil
}

func (m manifestRun) run() telemetry.Run {
	return telemetry.Run{
		Game: m.Game, Build: m.Build, BuildTime: m.BuildTime.UTC(), Branch: m.Branch, Commit: m.Commit, BuildConfig: m.BuildConfig,
		Kind: m.Kind, Device: m.Device, Machine: m.Machine, Hardware: m.Hardware, Scenario: m.Scenario, Config: m.Config,
		TargetFPS: m.TargetFPS, Started: m.Started.UTC(), Match: m.Match, Role: m.Role, Labels: m.Labels, Settings: m.Settings,
	}
}

// manifestIn returns the path of a folder's own manifest. Other tools use the
// name too, so a file with none of our keys is not one.
func manifestIn(files *spool, folder string) string {
	names := files.list(folder)
	for _, name := range []string{"manifest.yaml", "manifest.yml", "manifest.json"} {
		// A folder from Windows may spell it in any case.
		at := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
		if at < 0 {
			continue
		}
		path := filepath.Join(folder, names[at])
		var keys map[string]any
		err := decodeManifest(files, path, &keys)
		if err != nil && !errors.Is(err, os.ErrNotExist) || keys["captures"] != nil || keys["pattern"] != nil || keys["run"] != nil || keys["skip_s"] != nil {
			return path
		}
	}
	return ""
}

func readManifest(files *spool, path string) (*manifest, error) {
	m := &manifest{path: path, entries: map[string]*manifestEntry{}, attached: map[string]bool{}}
	if err := decodeManifest(files, path, m); err != nil {
		return nil, err
	}
	for i, entry := range m.Captures {
		if entry.File == "" {
			return nil, fmt.Errorf("captures[%d] has no file", i)
		}
		// A manifest comes with a folder that someone else may have made.
		for _, file := range append([]string{entry.File}, entry.Attachments...) {
			if !filepath.IsLocal(nativePath(file)) {
				return nil, fmt.Errorf("captures[%d]: %q is outside the manifest's folder; give a path within it", i, file)
			}
		}
		file := absolute(m.resolve(entry.File))
		if m.entries[file] != nil {
			return nil, fmt.Errorf("captures[%d]: %q is listed twice", i, entry.File)
		}
		m.entries[file] = &m.Captures[i]
		for _, attachment := range entry.Attachments {
			m.attached[absolute(m.resolve(attachment))] = true
		}
	}
	return m, nil
}

func decodeManifest(files *spool, path string, into any) error {
	var raw io.Reader
	if member, ok := files.member(path); ok {
		raw = io.NewSectionReader(member, 0, member.Size())
	} else {
		file, err := os.Open(path)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
		raw = file
	}
	decoded, _, err := text.Decode(raw, maxManifestBytes)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(decoded)
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w; docs/tours.md describes a manifest", yamlerr.Restate(err, into))
	}
	return nil
}

func (m *manifest) resolve(file string) string {
	return filepath.Join(filepath.Dir(m.path), nativePath(file))
}

// nativePath reads a path that may have been written on Windows.
func nativePath(file string) string { return filepath.FromSlash(strings.ReplaceAll(file, `\`, "/")) }

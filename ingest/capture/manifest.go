package capture

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

const maxManifestBytes = 16 << 20

var (
	unknownKey = regexp.MustCompile(`field (\S+) not found in type \S+`)
	wrongType  = regexp.MustCompile("cannot unmarshal !!\\w+( `[^`]*`)? into \\S+")
)

// manifest labels a folder's captures. It is YAML, and so may be JSON.
type manifest struct {
	Run      manifestRun     `yaml:"run"`
	Pattern  string          `yaml:"pattern"`
	SkipS    float64         `yaml:"skip_s"`
	Captures []manifestEntry `yaml:"captures"`

	path string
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
	BuildTime   time.Time          `yaml:"build_time"`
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
	Started     time.Time          `yaml:"started"`
	Match       string             `yaml:"match"`
	Role        string             `yaml:"role"`
	Labels      map[string]string  `yaml:"labels"`
	Settings    map[string]string  `yaml:"settings"`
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
func manifestIn(folder string) string {
	entries, _ := os.ReadDir(folder)
	for _, name := range []string{"manifest.yaml", "manifest.yml", "manifest.json"} {
		// A folder from Windows may spell it in any case.
		if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); at >= 0 {
			name = entries[at].Name()
		}
		path := filepath.Join(folder, name)
		var keys map[string]any
		err := decodeManifest(path, &keys)
		if err != nil && !errors.Is(err, os.ErrNotExist) || keys["captures"] != nil || keys["pattern"] != nil || keys["run"] != nil || keys["skip_s"] != nil {
			return path
		}
	}
	return ""
}

func readManifest(path string) (*manifest, error) {
	m := &manifest{path: path}
	if err := decodeManifest(path, m); err != nil {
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
		if m.entry(m.resolve(entry.File)) != &m.Captures[i] {
			return nil, fmt.Errorf("captures[%d]: %q is listed twice", i, entry.File)
		}
	}
	return m, nil
}

func decodeManifest(path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	decoded, _, err := text.Decode(file, maxManifestBytes)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(decoded)
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		message := unknownKey.ReplaceAllString(strings.Join(strings.Fields(err.Error()), " "), "unknown key $1")
		message = wrongType.ReplaceAllString(message, "the value$1 is of the wrong kind")
		return fmt.Errorf("%s; docs/tours.md describes a manifest", strings.TrimPrefix(message, "yaml: unmarshal errors: "))
	}
	return nil
}

func (m *manifest) resolve(file string) string {
	return filepath.Join(filepath.Dir(m.path), nativePath(file))
}

func (m *manifest) entry(path string) *manifestEntry {
	relative, _ := filepath.Rel(absolute(filepath.Dir(m.path)), absolute(path))
	for i := range m.Captures {
		if filepath.Clean(nativePath(m.Captures[i].File)) == relative {
			return &m.Captures[i]
		}
	}
	return nil
}

// nativePath reads a path that may have been written on Windows.
func nativePath(file string) string { return filepath.FromSlash(strings.ReplaceAll(file, `\`, "/")) }

package capture

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/telemd/telemd/internal/lib/text"
	"github.com/telemd/telemd/telemetry"
)

// unrealKeys are the metadata that describe the run or the file, rather than a setting.
var unrealKeys = []string{
	"hasheaderrowatend", "eventtimestamps", "config", "buildversion", "os", "cpu", "gpu", "gpudriver", "deviceprofile",
	"csvid", "starttimestamp", "endtimestamp", "captureduration", "commandline", "map",
}

var (
	epicBuild     = regexp.MustCompile(`(?i)\+\+UE\d\+Release-|^UE\d-CL-0$|-CL-0$`)
	projectFolder = regexp.MustCompile(`(?i)([^/]+)/Saved/Profiling/`)
	projectFile   = regexp.MustCompile(`(?i)([^/\\"\s]+)\.uproject`)
	mapToken      = regexp.MustCompile(`(?i)(?:^|[\s"=])(/Game/[\w/-]+)`)
	cvarSwitch    = regexp.MustCompile(`(?i)-(?:(?:force)?dpcvars?|execcmds)=("[^"]*"|\S+)|-ini:Engine:\[(?:ConsoleVariables|SystemSettings)\]:(\S+)`)
	cvar          = regexp.MustCompile(`^(\w+\.[\w.]+)[= ] *([\w.-]{1,32})$`)
	sizeSwitch    = regexp.MustCompile(`(?i)-(res[xy])=(\d+)`)
)

func metadataKey(cell []byte) (key string, ok bool) {
	cell = bytes.TrimSpace(cell)
	if len(cell) < 3 || cell[0] != '[' || cell[len(cell)-1] != ']' {
		return "", false
	}
	return strings.ToLower(text.String(cell[1 : len(cell)-1])), true
}

func isEngineKey(cell []byte) bool {
	key, ok := metadataKey(cell)
	return ok && (key == "platform" || key == "engineversion" || slices.Contains(unrealKeys, key))
}

// startsUnrealMetadata tells the metadata row from a frame whose event is in brackets.
func startsUnrealMetadata(cells [][]byte) bool {
	if len(cells) == 0 {
		return false
	}
	key, ok := metadataKey(cells[0])
	if !ok || len(cells) < 3 {
		return isEngineKey(cells[0])
	}
	_, paired := metadataKey(cells[2])
	return paired || key == "commandline" || key == "hasheaderrowatend"
}

// unrealMetadata reads the [key],value pairs. The command line is not escaped,
// so it runs to the end of the row, or to a key that is surely the engine's.
func unrealMetadata(cells [][]byte) map[string]string {
	values, current := map[string][]string{}, ""
	for _, cell := range text.Trim(cells) {
		if key, ok := metadataKey(cell); ok && (current != "commandline" || slices.Contains(unrealKeys, key)) {
			current = key
			continue
		}
		values[current] = append(values[current], text.String(cell))
	}
	metadata := make(map[string]string, len(values))
	for key, pieces := range values {
		metadata[key] = strings.ReplaceAll(strings.Join(pieces, ","), "&#44;", ",")
	}
	return metadata
}

func unrealRun(metadata map[string]string) (run telemetry.Run, warnings []string) {
	commandLine := metadata["commandline"]
	_, model, split := strings.Cut(metadata["cpu"], "|")
	if !split {
		model = metadata["cpu"]
	}
	run = telemetry.Run{
		Game:        submatch(projectFile, commandLine),
		BuildConfig: metadata["config"],
		Hardware:    telemetry.Hardware{CPU: model, GPU: metadata["gpu"], Driver: metadata["gpudriver"], OS: metadata["os"]},
		Settings:    commandLineSettings(commandLine),
	}
	if level := cmp.Or(metadata["map"], submatch(mapToken, commandLine)); level != "" {
		run.Scenario = path.Base(level)
	}
	if build := metadata["buildversion"]; epicBuild.MatchString(build) {
		warnings = append(warnings, noBuildWarning)
	} else {
		run.Build = build
	}
	if seconds, err := strconv.ParseUint(metadata["starttimestamp"], 10, 32); err == nil && seconds > 0 {
		run.Started = time.Unix(int64(seconds), 0).UTC()
	}
	// From 60 up, the engine's target is usually just the monitor's rate.
	if fps, err := strconv.ParseFloat(metadata["targetframerate"], 64); err == nil && fps >= 1 && fps < 59 {
		run.TargetFPS = fps
	}
	run.Settings["device_profile"] = metadata["deviceprofile"]
	for key, value := range metadata {
		if !slices.Contains(unrealKeys, key) {
			run.Settings[key] = value
		}
	}
	return run, warnings
}

const noBuildWarning = "the capture names the engine's changelist, not the game's build; give --build"

// commandLineSettings keeps the console variables of a command line, and nothing else of it.
func commandLineSettings(commandLine string) map[string]string {
	settings := map[string]string{}
	for _, found := range cvarSwitch.FindAllStringSubmatch(commandLine, -1) {
		for item := range strings.SplitSeq(found[1]+found[2], ",") {
			if pair := cvar.FindStringSubmatch(strings.Trim(item, `" `)); pair != nil {
				settings[pair[1]] = pair[2]
			}
		}
	}
	for _, found := range sizeSwitch.FindAllStringSubmatch(commandLine, -1) {
		settings[strings.ToLower(found[1])] = found[2]
	}
	return settings
}

// unrealProject names the project whose Saved folder holds a capture.
func unrealProject(file string) string {
	absolute, _ := filepath.Abs(file)
	return submatch(projectFolder, filepath.ToSlash(absolute))
}

func submatch(expr *regexp.Regexp, s string) string {
	if found := expr.FindStringSubmatch(s); found != nil {
		return found[1]
	}
	return ""
}

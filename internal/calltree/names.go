package calltree

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The well-known kinds of hitch, as a cause's Category.
const (
	ShaderCompilation = "shader compilation"
	GarbageCollection = "garbage collection"
	BlockingLoad      = "blocking load"
)

// CollectorPause is the stat for how long a garbage collector stopped every thread.
const CollectorPause = "gc/pause_ms"

// Cure says what to do about a well-known kind of hitch. It is empty for any other.
func Cure(category string) string {
	switch category {
	case ShaderCompilation:
		return "Compile shaders and pipelines while loading, from a cache that a playtest recorded, and draw with a stand-in until a late one is ready."
	case GarbageCollection:
		return "Allocate less in play by pooling objects, collect incrementally within a budget for each frame, and force a full collection while loading."
	case BlockingLoad:
		return "Load it in the background before it is needed, or with the level, and never wait for a load during play."
	}
	return ""
}

// words splits a name, however it is spelled, into lower-case words. A
// function's arguments and its template's say nothing of what it does.
func words(name string) (found []string) {
	letters, start, brackets := []rune(name), -1, 0
	isLower := func(i int) bool { return i < len(letters) && unicode.IsLower(letters[i]) }
	for i := 0; i <= len(letters); i++ {
		inWord := i < len(letters) && brackets == 0 && unicode.IsLetter(letters[i])
		// The s of PSOs does not start a word with the letter before it.
		startsWord := inWord && start >= 0 && unicode.IsUpper(letters[i]) && (isLower(i-1) || isLower(i+1) && (letters[i+1] != 's' || isLower(i+2)))
		if start >= 0 && (!inWord || startsWord) {
			found, start = append(found, strings.ToLower(string(letters[start:i]))), -1
		}
		switch {
		case inWord && start < 0:
			start = i
		case i == len(letters):
		case letters[i] == '<' || letters[i] == '(' && i > 0 && letters[i-1] != ' ':
			brackets++
		case letters[i] == '>' || letters[i] == ')':
			brackets = max(brackets-1, 0)
		}
	}
	return found
}

// wordSet is the words of a name.
type wordSet []string

func (w wordSet) has(choices ...string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(choices, word) })
}

// IsWait reports whether a scope's name says that its thread did nothing but wait.
func IsWait(name string) bool {
	w := wordSet(words(name))
	if w.has("wait", "waits", "waiting", "await", "futex", "semaphore", "mutex", "vsync", "usleep", "nanosleep") {
		return true
	}
	// These are also things in a game: an idle animation, a sleeping body, a player who joins.
	for _, filler := range []string{"void", "cdecl", "for", "until", "all", "thread", "threads", "job", "jobs", "task", "tasks", "worker", "workers", "time"} {
		w = slices.DeleteFunc(w, func(word string) bool { return word == filler })
	}
	return len(w) > 0 && w[len(w)-1:].has("idle", "sleep", "join", "barrier", "fence", "park", "yield") &&
		!w.has("anim", "animation", "state", "enemy", "agent", "npc", "ai", "player", "body", "bodies", "to", "play", "update", "resource")
}

var displayWait = regexp.MustCompile(`Present(Frame|KHR)?\b|(?i:\bpresent\b|swap_?(buffers?|window)|vblank|vsync|max_?tick_?rate|target_?fps|frame_?(limit|cap|pac))`)

// WaitsForDisplay reports whether a scope is one in which vsync, a frame cap or the GPU holds a frame back.
func WaitsForDisplay(name string) bool { return displayWait.MatchString(name) }

// waitsForNoThread reports whether a wait is more likely for a clock or a device.
func waitsForNoThread(name string) bool {
	w := wordSet(words(name))
	return !w.has("thread") && (WaitsForDisplay(name) || w.has("sleep", "usleep", "nanosleep", "gpu", "vk", "gl"))
}

// mayWait reports whether a name is one that waits for other threads often have, as has some work.
func mayWait(name string) bool {
	return wordSet(words(name)).has("sync", "lock", "flush", "complete", "finish", "block", "blocked", "future", "jobs", "tasks", "parallel", "join", "fence")
}

// categoryOf tells a well-known kind of hitch from a scope's name, or returns "".
func categoryOf(name string) string {
	w := wordSet(words(name))
	// A pipeline is a GPU's only where the name says so: there are pipelines of assets and of audio too.
	ofGPU := w.has("shader", "shaders", "pso", "psos", "spirv") && !w.has("resource", "parameter", "parameters", "binding", "bindings") ||
		w.has("pipeline", "pipelines") && w.has("graphics", "compute", "state", "render", "vk", "vulkan", "rhi", "gpu", "compile", "compilation", "create") &&
			!w.has("audio", "asset", "content", "physics", "data") ||
		w.has("program") && w.has("gl", "gpu")
	switch {
	case ofGPU && w.has("compile", "compiles", "compiling", "compilation", "compiler", "precompile", "recompile", "create", "creation", "link", "build", "miss"),
		strings.Contains(name, "D3DCompile"):
		return ShaderCompilation
	case w.has("garbage") && w.has("collect", "collecting", "collection", "collector", "purge"),
		w.has("gc") && !w.has("alloc"), w.has("reachability") && w.has("analysis"):
		return GarbageCollection
	case w.has("fread"), w.has("read") && w.has("file", "disk", "pak", "archive"):
		return BlockingLoad
	case !w.has("load", "loads", "loading") || w.has("balance", "balancer", "balancing", "weapon", "ammo", "out", "cpu", "gpu", "screen", "factor"):
		return ""
	case w.has("async", "background") && !w.has("flush", "wait", "block"):
		// The slices of a load that does not block have another cure.
		return ""
	}
	return BlockingLoad
}

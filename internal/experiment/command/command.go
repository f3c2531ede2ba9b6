// Package command plays a user's own command for an experiment: one run at a
// time, with a time limit and a log. It saves each outcome, so that an
// experiment which asks for the same runs again takes up where it stopped.
//
// Only the command line may import it: the daemon never runs a user's command.
package command

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Command is a line for the system's shell, or else a program with its arguments.
type Command struct {
	Shell string
	Args  []string
	// Dir is where it runs; empty means the current folder.
	Dir string
}

// With replaces each {KEY} by its value. Other braces stay as they are.
func (c Command) With(values map[string]string) Command {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, "{"+key+"}", values[key])
	}
	replacer := strings.NewReplacer(pairs...)
	c.Shell, c.Args = replacer.Replace(c.Shell), slices.Clone(c.Args)
	for i, arg := range c.Args {
		c.Args[i] = replacer.Replace(arg)
	}
	return c
}

// Mentions reports whether the command holds {key}.
func (c Command) Mentions(key string) bool { return strings.Contains(c.String(), "{"+key+"}") }

// shellWord is a word of a line for the shell, and quoted a part of one that is in quotes.
var (
	quoted    = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	shellWord = regexp.MustCompile(`(?:` + quoted.String() + `|\S)+`)
)

// LeavesUnquoted reports whether a line for the shell holds {key} outside quotes.
func (c Command) LeavesUnquoted(key string) bool {
	return strings.Contains(quoted.ReplaceAllString(c.Shell, " "), "{"+key+"}")
}

// String writes the command for people.
func (c Command) String() string {
	if c.Shell != "" {
		return c.Shell
	}
	words := slices.Clone(c.Args)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// programExtensions mark what runs without being executable.
var programExtensions = []string{".exe", ".cmd", ".bat", ".ps1", ".sh", ".py"}

// Identity is the command's text, with the size and age of each program that it
// names by path, so that runs of a game which has since been rebuilt are not resumed.
func (c Command) Identity() string {
	identity := c.String()
	words := shellWord.FindAllString(c.Shell, -1)
	for i, word := range words {
		words[i] = quoted.ReplaceAllStringFunc(word, func(part string) string { return part[1 : len(part)-1] })
	}
	for _, path := range append(words, c.Args...) {
		if filepath.Base(path) == path && filepath.Ext(path) == "" {
			continue
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || slices.Contains(programExtensions, strings.ToLower(filepath.Ext(path)))) {
			identity += " " + strconv.FormatInt(info.Size(), 10) + "@" + strconv.FormatInt(info.ModTime().UnixNano(), 10)
		}
	}
	return identity
}

func (c Command) process() *exec.Cmd {
	var cmd *exec.Cmd
	if c.Shell != "" {
		cmd = shell(c.Shell)
	} else {
		cmd = exec.Command(c.Args[0], c.Args[1:]...)
	}
	cmd.Dir = c.Dir
	return cmd
}

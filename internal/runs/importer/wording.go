package importer

import (
	"regexp"

	"github.com/telemd/telemd/internal/api"
)

// uploadWords reword what readers say for the command line. An upload has fields, not flags.
var uploadWords = []struct {
	flag  *regexp.Regexp
	field string
}{
	{regexp.MustCompile(`--frame-column NAME --unit [a-z|]+`), "a frame column and its unit"},
	{regexp.MustCompile(`--frame-column (\S+) --unit `), "the frame column $1 with the unit "},
	{regexp.MustCompile(`\B--frame-column\b`), "the field “Frame column”"},
	{regexp.MustCompile(`\B--frame-scope( NAME)?\b`), "the field “Frame scope”"},
	{regexp.MustCompile(`\B--process\b`), "the field “Process”"},
	{regexp.MustCompile(`\B--unit\b`), "the unit"},
	{regexp.MustCompile(`\B--(build|device)\b`), "the $1"},
	{regexp.MustCompile(`\B--if-stored `), "if_stored="},
}

func forUpload(message string) string {
	for _, words := range uploadWords {
		message = words.flag.ReplaceAllString(message, words.field)
	}
	return message
}

// reword changes an answer's messages in place.
func reword(uploaded api.Uploaded) {
	lists := [][]string{uploaded.Warnings, uploaded.Skipped, uploaded.Failed}
	for _, run := range uploaded.Runs {
		lists = append(lists, run.Warnings)
	}
	for _, messages := range lists {
		for i, message := range messages {
			messages[i] = forUpload(message)
		}
	}
}

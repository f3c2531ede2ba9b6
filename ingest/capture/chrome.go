package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// lenientJSON takes what profilers write with printf.
var lenientJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

const eventsKey = `"traceEvents"`

var (
	eventPhase = regexp.MustCompile(`"ph"\s*:\s*"[A-Za-z]"`)
	// danglingEnd is a comma after the last event, with the NULs that a power cut leaves or the list's end.
	danglingEnd = regexp.MustCompile(`^\s*,?\s*(\]|\x00)`)
)

// isChromeTrace knows a list of trace events, bare or in an object.
func isChromeTrace(ctx context.Context, p *probe) bool {
	start := bytes.TrimSpace(p.in.head)
	switch {
	case start[0] == '[':
		return bytes.HasPrefix(bytes.TrimSpace(start[1:]), []byte("{")) && eventPhase.Match(start)
	case start[0] != '{':
		return false
	case bytes.Contains(start, []byte(eventsKey)), eventPhase.Match(start):
		return true
	}
	return seekEvents(jsontext.NewDecoder(p.in.decode(p.in.raw(ctx, 0)), lenientJSON...)) == nil
}

var errNoEventList = errors.New(`its events are in no list; write them as [{...}, {...}], or as {"traceEvents": [...]}`)

// seekEvents reads up to the first event.
func seekEvents(in *jsontext.Decoder) error {
	token, err := in.ReadToken()
	if err != nil || token.Kind() == '[' {
		return err
	}
	for in.PeekKind() != '}' {
		key, err := in.ReadValue()
		if err != nil {
			return err
		}
		if string(key) == eventsKey && in.PeekKind() == '[' {
			_, err = in.ReadToken()
			return err
		}
		if err := in.SkipValue(); err != nil {
			return err
		}
	}
	return errNoEventList
}

func openChromeTrace(ctx context.Context, p *probe) (*layout, error) {
	r := &chromeReader{trace: newTrace(), in: jsontext.NewDecoder(p.in.decode(p.scan(ctx)), lenientJSON...)}
	err := seekEvents(r.in)
	if err == nil {
		err = r.readEvents()
	}
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		r.warn("its JSON stops in the middle, as after a crash; the events before the cut are kept")
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("bad JSON at byte %d: %w; its writer must escape quotes and backslashes in names, and write null for NaN", syntax.ByteOffset, syntax.Err)
	case err != nil:
		return nil, err
	}
	return r.layout(ctx, p)
}

func (r *chromeReader) readEvents() error {
	listDepth := r.in.StackDepth()
	for r.in.PeekKind() == '{' {
		if err := r.readEvent(); err != nil {
			return err
		}
	}
	token, err := r.in.ReadToken()
	switch {
	case err == nil && token.Kind() != ']':
		return fmt.Errorf("what ends at byte %d is in the list of events, and is no object", r.in.InputOffset())
	case err == nil:
		return r.readEnd()
	case danglingEnd.Match(r.in.UnreadBuffer()):
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF) && listDepth == 1:
		// The format lets a bare list go without its end.
		return nil
	}
	return err
}

// readEnd makes sure that no second trace follows the first, since it would be lost.
func (r *chromeReader) readEnd() error {
	for r.in.StackDepth() > 0 {
		if _, err := r.in.ReadToken(); err != nil {
			// Every event has been read, so damage here costs nothing.
			if errors.As(err, new(*jsontext.SyntacticError)) {
				return nil
			}
			return unlessCutShort(err)
		}
	}
	if kind := r.in.PeekKind(); kind == '{' || kind == '[' {
		return errors.New("more follows the trace's JSON; save each trace in its own file")
	}
	return nil
}

func (r *chromeReader) readEvent() error {
	e := &r.event
	e.reset()
	err := r.eachMember(r.in, func(key []byte, value jsontext.Value) {
		if field := e.field(key); field != nil {
			*field = append((*field)[:0], value...)
		}
	})
	if err == nil {
		r.addEvent()
	}
	return err
}

// eachMember reads an object. Its keys and values are valid during the call that visits them.
func (r *chromeReader) eachMember(in *jsontext.Decoder, visit func(key []byte, value jsontext.Value)) error {
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	for in.PeekKind() != '}' {
		key, err := in.ReadValue()
		if err != nil {
			return err
		}
		r.key = append(r.key[:0], unquoted(key)...)
		value, err := in.ReadValue()
		if err != nil {
			return err
		}
		visit(r.key, value)
	}
	_, err := in.ReadToken()
	return err
}

// unquoted returns the text of a JSON string, and any other value as it is written.
func unquoted(value jsontext.Value) []byte {
	switch {
	case len(value) == 0 || value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	// The decoder has checked the string, so all that can be wrong is its encoding, which is replaced.
	plain, _ := jsontext.AppendUnquote(nil, value)
	return plain
}

package toolcall

import (
	"errors"
	"fmt"
	"strings"
)

// Change is what a call would do to one file.
type Change struct {
	Path string
	// Whole is the file's new content, if all of it is given.
	Whole *string
	// Hunks are replacements in the file as it is, in order.
	Hunks []Hunk
	// Delete removes the file, and MoveTo renames it.
	Delete bool
	MoveTo string
}

// Hunk replaces text.
type Hunk struct {
	Old, New string
	// All replaces every occurrence.
	All bool
	// TakesLineEnd is set if deleting text also deletes a line end just after it,
	// as Claude Code does.
	TakesLineEnd bool
	// Lines is set for a hunk of a patch. It matches whole lines, after the hunk
	// before it and after the line Anchor.
	Lines  bool
	Anchor string
}

// ErrNoFit means that a hunk does not say which part of the file it replaces.
var ErrNoFit = errors.New("the text to replace is not in the file exactly once")

// largestResult bounds what a short edit, repeated over a file, can make of it.
const largestResult = 16 << 20

// Apply returns the file's content after the change.
func (c Change) Apply(before string) (string, error) {
	switch {
	case c.Delete:
		return "", nil
	case c.Whole != nil:
		return *c.Whole, nil
	}
	done, rest := "", before
	for _, h := range c.Hunks {
		count := strings.Count(rest, h.Old)
		switch {
		case h.Lines:
			at, ok := h.locate(rest)
			if !ok {
				return "", ErrNoFit
			}
			done, rest = done+rest[:at]+h.New, rest[min(len(rest), at+len(h.Old)):]
		case h.All && len(rest)+count*len(h.New) > largestResult:
			return "", fmt.Errorf("it repeats %d times, which is too much to show", count)
		case count == 1 || (count > 1 && h.All && h.Old != ""):
			if h.TakesLineEnd && h.New == "" && !strings.HasSuffix(h.Old, "\n") && strings.Contains(rest, h.Old+"\n") {
				h.Old += "\n"
			}
			rest = strings.ReplaceAll(rest, h.Old, h.New)
		default:
			return "", ErrNoFit
		}
	}
	return done + rest, nil
}

func (h Hunk) locate(text string) (at int, ok bool) {
	if h.Old == "" {
		return len(text), true
	}
	if h.Anchor != "" {
		if at = strings.Index("\n"+text, "\n"+h.Anchor+"\n"); at < 0 {
			return 0, false
		}
		at += len(h.Anchor) + 1
	}
	next := strings.Index("\n"+text[at:]+"\n", "\n"+h.Old)
	return at + next, next >= 0
}

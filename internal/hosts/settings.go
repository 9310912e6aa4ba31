package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// A file is one of a host's settings files. A missing or blank one has no settings.
type file struct {
	path  string
	parts []part
}

// A part is gatehouse's entries of one kind in a file: the MCP server or the
// hooks. Its methods take the file's text, and know our entries by l. An error
// names the place in the text and the remedy.
type part interface {
	// String names the part, as in "the hooks".
	fmt.Stringer
	// key is where the entries are, and byHand which of them a person should delete.
	key() string
	byHand() string

	add(text string, l Launch) (string, error)
	remove(text string, l Launch) (string, error)
	// excerpt shows the entries without any secret, or nothing if there are none.
	excerpt(text string, l Launch) (string, error)
	inspect(text string, l Launch) (state, error)
}

// A snapshot is what a file held when it was read.
type snapshot struct {
	text   string
	exists bool
}

func readSnapshot(path string) (snapshot, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot{}, nil
	}
	if err != nil {
		return snapshot{}, fmt.Errorf("%w; check that it is a file you can read", err)
	}
	return snapshot{text: string(data), exists: true}, nil
}

func malformed(err error) error {
	return fmt.Errorf("%w; mend the file and try again", err)
}

func (f file) hasHooks() bool {
	return slices.ContainsFunc(f.parts, func(p part) bool {
		_, ok := p.(hooks)
		return ok
	})
}

func (f file) connect(l Launch) ([]Change, error) {
	before, err := readSnapshot(f.path)
	if err != nil {
		return nil, err
	}
	after, err := f.edit(before.text, part.add, l)
	if err != nil {
		return nil, err
	}
	return f.change(before, after, l)
}

// disconnect removes the parts that it can, even if it cannot remove them all.
func (f file) disconnect(l Launch) ([]Change, error) {
	before, err := readSnapshot(f.path)
	if err != nil {
		return nil, err
	}
	after, fault := f.edit(before.text, part.remove, l)
	if after == before.text {
		return nil, fault
	}
	if original, ok := f.beforeConnect(after, l); ok {
		after = original
	}
	changes, err := f.change(before, after, l)
	return changes, errors.Join(fault, err)
}

// edit takes every part through step. It skips those that fail, and returns the
// first of their errors.
func (f file) edit(text string, step func(part, string, Launch) (string, error), l Launch) (_ string, fault error) {
	for _, p := range f.parts {
		if edited, err := step(p, text, l); err == nil {
			text = edited
		} else if fault == nil {
			fault = fmt.Errorf("%s, %w", f.path, err)
		}
	}
	return text, fault
}

// beforeConnect returns the backup if connecting and disconnecting it gives
// stripped. Only the backup knows whether a list that we added to was absent,
// empty or null, and how an empty one was spaced.
func (f file) beforeConnect(stripped string, l Launch) (text string, ok bool) {
	backup, err := readSnapshot(backupPath(f.path))
	if err != nil || !backup.exists {
		return "", false
	}
	if clean, err := f.edit(backup.text, part.remove, l); err != nil || clean != backup.text {
		return "", false
	}
	connected, err := f.edit(backup.text, part.add, l)
	if err != nil {
		return "", false
	}
	again, err := f.edit(connected, part.remove, l)
	return backup.text, err == nil && again == stripped
}

// change plans to replace the file with after, unless it holds that already.
func (f file) change(before snapshot, after string, l Launch) ([]Change, error) {
	if after == before.text {
		return nil, nil
	}
	diff, err := f.diff(before.text, after, l)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", f.path, err)
	}
	return []Change{{Path: f.path, before: before, after: after, diff: diff}}, nil
}

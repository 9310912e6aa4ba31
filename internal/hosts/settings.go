package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gatehouse/gatehouse/internal/hosts/jsonedit"
)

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

// settings is one of a host's JSON files. A missing or blank one has no members.
type settings struct {
	snapshot
	path string
	doc  jsonedit.Document
}

func readSettings(path string) (settings, error) {
	found, err := readSnapshot(path)
	if err != nil {
		return settings{}, err
	}
	doc, err := jsonedit.Parse(found.text)
	if err != nil {
		return settings{}, malformed(path, err)
	}
	return settings{snapshot: found, path: path, doc: doc}, nil
}

func malformed(path string, err error) error {
	return fmt.Errorf("%s, %w; mend the file and try again", path, err)
}

// changeTo plans to replace the file with text, unless it holds that already.
func (s settings) changeTo(text, diff string) []Change {
	if text == s.text {
		return nil
	}
	return []Change{{Path: s.path, before: s.snapshot, after: text, diff: diff}}
}

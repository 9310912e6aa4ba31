package hosts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Hosts keep credentials in their settings, so new files and backups are private.
const (
	privateFile   = 0o600
	privateFolder = 0o700
)

// A Change is a planned edit of one file.
type Change struct {
	Path string

	before snapshot
	after  string
	diff   string
}

// Diff returns a unified diff of gatehouse's own part of the file. It is for
// reading, not for patch: it quotes nothing else from the file, and hides the
// values of variables that the plan does not set.
func (c Change) Diff() string {
	return c.diff
}

// Apply makes the change, unless the file has changed since it was planned.
// It keeps the file's mode, writes through a symbolic link and, except on
// Windows, is atomic. It returns the path of a copy of the previous content,
// which replaces the copy from any earlier change, or "" if the file is new.
func (c Change) Apply() (backup string, err error) {
	now, err := readSnapshot(c.Path)
	if err != nil {
		return "", err
	}
	if now != c.before {
		return "", fmt.Errorf("%s changed after gatehouse read it, so nothing was written; run the command again", c.Path)
	}
	if backup, err = c.write(); err != nil {
		return "", fmt.Errorf("update %s: %w; check that you can write to the file and its folder", c.Path, err)
	}
	return backup, nil
}

func (c Change) write() (backup string, err error) {
	target, err := writableTarget(c.Path)
	if err != nil {
		return "", err
	}
	if c.before.exists {
		backup = backupPath(c.Path)
		// Replacing an earlier backup would inherit its mode.
		if err := os.Remove(backup); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if err := maybe.WriteFile(backup, []byte(c.before.text), privateFile); err != nil {
			return "", err
		}
	}
	return backup, maybe.WriteFile(target, []byte(c.after), privateFile)
}

// writableTarget returns the real file behind path. Opening it first creates it
// even behind a dangling link, and refuses a read-only file, which a rename
// would replace regardless.
func writableTarget(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), privateFolder); err != nil {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, privateFile)
	if err != nil {
		return "", err
	}
	if err := f.Close(); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// backupPath is beside a link rather than its target, which is often in a
// dotfiles repository where a stray copy could be committed.
func backupPath(path string) string {
	return path + ".gatehouse-backup"
}

//go:build unix

package hosts

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
	}
}

func TestApplyKeepsTheModeAndAPrivateBackup(t *testing.T) {
	path := tempSettings(t, `{"a":1}`)
	must(t, os.Chmod(path, 0o664))
	mustWrite(t, backupPath(path), "earlier")
	must(t, os.Chmod(backupPath(path), 0o644))

	backup := mustApply(t, mustPlanConnect(t, launch))
	wantFile(t, backup, `{"a":1}`)
	wantMode(t, backup, 0o600)
	wantMode(t, path, 0o664)
}

func TestApplyCreatesAPrivateFile(t *testing.T) {
	path := tempHome(t)
	if backup := mustApply(t, mustPlanConnect(t, launch)); backup != "" {
		t.Errorf("backed up a missing file as %s", backup)
	}
	wantMode(t, path, 0o600)
}

func TestApplyWritesThroughALink(t *testing.T) {
	for name, existing := range map[string]string{"to a file": "{}", "dangling": ""} {
		t.Run(name, func(t *testing.T) {
			path := tempHome(t)
			dotfiles := t.TempDir()
			target := filepath.Join(dotfiles, "claude.json")
			if existing != "" {
				mustWrite(t, target, existing)
			}
			must(t, os.Symlink(target, path))

			change := mustPlanConnect(t, launch)
			mustApply(t, change)
			wantFile(t, target, change.after)
			if got, err := os.Readlink(path); got != target {
				t.Errorf("the link leads to %q (%v), want %q", got, err, target)
			}
			if files, err := os.ReadDir(dotfiles); len(files) != 1 {
				t.Errorf("the target's folder holds %v (%v), want only the target", files, err)
			}
		})
	}
}

func TestApplyRefusesAFileThatChanged(t *testing.T) {
	path := tempSettings(t, `{"a":1}`)
	change := mustPlanConnect(t, launch)
	mustWrite(t, path, `{"a":2}`)

	_, err := change.Apply()
	wantError(t, err, path, "changed", "again")
	wantFile(t, path, `{"a":2}`)
}

func TestApplyWritesNothingWithoutABackup(t *testing.T) {
	path := tempSettings(t, `{"a":1}`)
	mustWrite(t, filepath.Join(backupPath(path), "in the way"), "")

	_, err := mustPlanConnect(t, launch).Apply()
	wantError(t, err, backupPath(path))
	wantFile(t, path, `{"a":1}`)
}

func TestApplyRefusesAReadOnlyFile(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can write to any file")
	}
	path := tempSettings(t, `{"a":1}`)
	must(t, os.Chmod(path, 0o400))

	_, err := mustPlanConnect(t, launch).Apply()
	wantError(t, err, path, "permission denied")
	wantFile(t, path, `{"a":1}`)
}

package settings

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
)

type fileKind struct {
	name  string
	check func(text string) error
}

var fileKinds = []fileKind{
	{config.RulesFile, func(text string) error { _, err := policy.Parse(text); return err }},
	{config.ConfigFile, func(text string) error { _, err := config.Parse(text); return err }},
}

// quiet is how long a file must be left alone before it is read. Editors empty
// or remove a file for a moment while they save it.
const quiet = 30 * time.Millisecond

// Path returns where the named file is.
func (s *Settings) Path(name string) string { return filepath.Join(s.dir, name) }

// refresh compares one file with the store, unless it is as it was last time.
func (s *Settings) refresh(ctx context.Context, kind fileKind) error {
	path := s.Path(kind.name)
	info, _ := os.Stat(path) // reading it will tell why
	last, looked := s.seen[kind.name]
	if looked && unchanged(last, info) {
		return nil
	}
	if looked || (info != nil && time.Since(info.ModTime()) < quiet) {
		info = settle(path, info)
	}
	text, fault := config.ReadText(path)
	if fault == nil || errors.Is(fault, fs.ErrNotExist) {
		fault = kind.check(text)
	}
	err := s.change(ctx, func(tx *journal.Tx) error { return reconcile(ctx, tx, kind.name, text, fault) })
	if err == nil {
		s.seen[kind.name] = info
	}
	return err
}

// settle waits, but not for ever, until a file has stopped changing.
func settle(path string, info os.FileInfo) os.FileInfo {
	for range 10 {
		time.Sleep(quiet)
		last := info
		if info, _ = os.Stat(path); unchanged(last, info) {
			break
		}
	}
	return info
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}

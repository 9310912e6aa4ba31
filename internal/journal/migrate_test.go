package journal

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gofrs/flock"
)

func TestAnUpgradeTakesTheLockAndMakesABackup(t *testing.T) {
	path := storePath(t)
	j := mustOpen(t, path)
	must(t, note(j, "kept"))
	must(t, j.Close())

	now := latest(migrations())
	next := fstest.MapFS{fmt.Sprintf("%04d_next.sql", now+1): {Data: []byte("-- +goose Up\nCREATE TABLE later (n INTEGER);")}}
	names, _ := fs.Glob(migrations(), "*")
	for _, name := range names {
		data, err := fs.ReadFile(migrations(), name)
		must(t, err)
		next[name] = &fstest.MapFile{Data: data}
	}

	console := flock.New(path + ".lock")
	must(t, console.Lock())
	if err := migrate(t.Context(), path, flock.New(console.Path()), next); err == nil || !strings.Contains(err.Error(), "restart the console") {
		t.Fatalf("upgrading under a running console: %v", err)
	}
	must(t, console.Close())
	must(t, migrate(t.Context(), path, flock.New(console.Path()), next))

	if chain, err := mustOpen(t, fmt.Sprintf("%s.format%d.backup", path, now)).Verify(t.Context()); err != nil || chain.To.Seq != 1 {
		t.Errorf("the backup has %d entries, %v", chain.To.Seq, err)
	}
	if _, err := Open(t.Context(), path, Options{}); err == nil || !strings.Contains(err.Error(), "upgrade gatehouse") {
		t.Errorf("opening a newer store: %v", err)
	}
}

//go:build unix

package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLastingPath(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(root)
	in := func(path string) string { return filepath.Join(root, path) }
	running := in("Cellar/1.0/gatehouse")
	mustWrite(t, running, "this version")
	mustWrite(t, in("other/gatehouse"), "another version")
	must(t, os.Mkdir("bin", 0o700))
	must(t, os.Symlink("../Cellar/1.0/gatehouse", "bin/gatehouse"))
	must(t, os.Symlink("Cellar/1.0", "current"))

	for name, tc := range map[string]struct {
		searchPath []string
		want       string
	}{
		"not on PATH":            {nil, running},
		"a link":                 {[]string{in("other"), in("bin")}, in("bin/gatehouse")},
		"a link after its file":  {[]string{in("Cellar/1.0"), in("bin")}, in("bin/gatehouse")},
		"a linked folder":        {[]string{in("current")}, in("current/gatehouse")},
		"only another gatehouse": {[]string{in("other")}, running},
		"a relative folder":      {[]string{"bin"}, running},
	} {
		if got, err := lastingPath(running, tc.searchPath); got != tc.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, tc.want)
		}
	}
}

func TestLastingPathRefusesGoRun(t *testing.T) {
	for _, path := range []string{
		"go-build1234567/b001/exe/gatehouse",
		"any-cache/5f/" + strings.Repeat("5f", 32) + "-d/gatehouse",
	} {
		running := filepath.Join(t.TempDir(), path)
		mustWrite(t, running, "")
		_, err := lastingPath(running, nil)
		wantError(t, err, "go install ./cmd/...")
	}
}

func TestTheRelayMustBeExecutable(t *testing.T) {
	dir := t.TempDir()
	program, relay := filepath.Join(dir, programName), filepath.Join(dir, relayName)
	mustWrite(t, relay, "")
	if got := relayBeside(program); got != "" {
		t.Errorf("chose %s, which cannot run", got)
	}
	must(t, os.Chmod(relay, 0o700))
	if got := relayBeside(program); got != relay {
		t.Errorf("chose %q, want %s", got, relay)
	}
}

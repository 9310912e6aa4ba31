package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var launch = Launch{Program: filepath.Join(os.TempDir(), "bin", "gatehouse")}

// claudeServer is Claude Code without its hooks, so that a plan has one change.
var claudeServer = Host{Name: "claude", files: func(p locations) []file { return claudeFiles(p)[:1] }}

// tempHome points every host at an empty home and returns where Claude Code
// lists its servers.
func tempHome(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME", "APPDATA", "PATH"} {
		t.Setenv(name, "")
	}
	policy := claudePolicy
	claudePolicy = filepath.Join(home, "policy.json")
	t.Cleanup(func() { claudePolicy = policy })
	return filepath.Join(home, ".claude.json")
}

func tempSettings(t *testing.T, text string) string {
	t.Helper()
	path := tempHome(t)
	mustWrite(t, path, text)
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustWrite(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func mustRead(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func mustPlanConnect(t *testing.T, l Launch) Change {
	t.Helper()
	changes, err := claudeServer.Connect(l)
	if err != nil || len(changes) != 1 {
		t.Fatalf("Connect gave %d changes and error %v, want one change", len(changes), err)
	}
	return changes[0]
}

func mustPlanDisconnect(t *testing.T) Change {
	t.Helper()
	changes, err := claudeServer.Disconnect()
	if err != nil || len(changes) != 1 {
		t.Fatalf("Disconnect gave %d changes and error %v, want one change", len(changes), err)
	}
	return changes[0]
}

func mustApply(t *testing.T, c Change) (backup string) {
	t.Helper()
	backup, err := c.Apply()
	must(t, err)
	return backup
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got := mustRead(t, path); got != want {
		t.Fatalf("%s holds\n%q\nwant\n%q", path, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("error is %v, want one with %q", err, part)
		}
	}
}

func TestFind(t *testing.T) {
	h, err := Find("CLAUDE")
	must(t, err)
	if h.Name != "claude" || h.Title != "Claude Code" {
		t.Errorf("found %q, %q", h.Name, h.Title)
	}
	_, err = Find("emacs")
	wantError(t, err, `"emacs"`, "claude")
}

func TestConnectNeedsAnAbsoluteProgram(t *testing.T) {
	tempHome(t)
	_, err := claudeServer.Connect(Launch{Program: "gatehouse"})
	wantError(t, err, "absolute path")
}

func TestClaudeSettingsPath(t *testing.T) {
	for name, tc := range map[string]struct{ configDir, existing, want string }{
		"default":           {want: ".claude.json"},
		"CLAUDE_CONFIG_DIR": {configDir: "new/dir", existing: ".claude.json", want: "new/dir/.claude.json"},
		"legacy":            {existing: ".claude/.config.json", want: ".claude/.config.json"},
		"legacy, moved":     {configDir: "dir", existing: "dir/.config.json", want: "dir/.config.json"},
	} {
		t.Run(name, func(t *testing.T) {
			home := filepath.Dir(tempHome(t))
			if tc.configDir != "" {
				t.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(home, tc.configDir))
			}
			if tc.existing != "" {
				mustWrite(t, filepath.Join(home, tc.existing), "{}")
			}
			mustApply(t, mustPlanConnect(t, launch))
			if got := mustRead(t, filepath.Join(home, tc.want)); !strings.Contains(got, `"gatehouse"`) {
				t.Errorf("%s holds %s", tc.want, got)
			}
		})
	}
}

func TestMalformedSettings(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"a\": 1,\n  oops\n}":    "line 3: invalid JSON",
		"{\n  \"mcpServers\": []\n}\n": "line 2: mcpServers is not a JSON object",
	} {
		path := tempSettings(t, text)
		_, err := claudeServer.Connect(launch)
		wantError(t, err, path, want, "mend")
		wantFile(t, path, text)
	}
	path := tempSettings(t, "{")
	_, err := claudeServer.Disconnect()
	wantError(t, err, path, "line 1")
}

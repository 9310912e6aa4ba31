//go:build unix

package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gatehouse/gatehouse/internal/places"
)

func mustInstall(t *testing.T) Launch {
	t.Helper()
	dir := t.TempDir()
	l := Launch{Program: filepath.Join(dir, programName), Relay: filepath.Join(dir, relayName)}
	must(t, os.WriteFile(l.Program, nil, 0o700))
	must(t, os.WriteFile(l.Relay, nil, 0o700))
	return l
}

func wantFault(t *testing.T, h Host, l Launch, want string) {
	t.Helper()
	findings := h.Check(l)
	if !slices.ContainsFunc(findings, func(f Finding) bool { return !f.OK && f.Remedy != "" && strings.Contains(f.What, want) }) {
		t.Errorf("%s: want a fault with %q, got %+v", h.Name, want, findings)
	}
}

func TestEveryHostFromAbsentToConnectedAndBack(t *testing.T) {
	for _, h := range All() {
		tempHome(t)
		l := mustInstall(t)
		if h.Present() || h.Connected() {
			t.Errorf("%s is found in an empty home", h.Name)
		}
		wantFault(t, h, l, "not installed")

		mustConnect(t, h, l)
		if !h.Present() || !h.Connected() {
			t.Errorf("%s is not found after connecting", h.Name)
		}
		for _, f := range h.Check(l) {
			if untrusted := strings.Contains(f.What, "not trusted"); f.OK == untrusted {
				t.Errorf("%s: %+v", h.Name, f)
			}
		}
		files, err := h.userFiles()
		must(t, err)
		for _, f := range files {
			if !slices.Contains(HookSettings(os.Getenv), f.path) {
				t.Errorf("HookSettings lacks %s", f.path)
			}
		}

		mustDisconnect(t, h)
		for _, f := range files {
			if text := mustRead(t, f.path); text != "" && text != "{}\n" || h.Connected() {
				t.Errorf("%s is left with %s", f.path, text)
			}
		}
	}
}

func TestCheckJudgesTheRecordedProgram(t *testing.T) {
	for _, h := range []Host{claude, codex, gemini} {
		tempHome(t)
		l := mustInstall(t)
		mustConnect(t, h, l)
		wantFault(t, h, mustInstall(t), l.Relay+" is not this gatehouse")

		moved := l
		moved.Env, moved.Home = installed.Env, places.HomeIn("/data")
		for _, f := range h.Check(moved)[:2] {
			if !strings.Contains(f.What, "another gatehouse home") {
				t.Errorf("%s with a moved home: %+v", h.Name, f)
			}
		}

		must(t, os.Chmod(l.Relay, 0o600))
		wantFault(t, h, l, l.Relay+" is not executable")
		must(t, os.Remove(l.Program))
		wantFault(t, h, l, l.Program+" is gone")
	}
}

func TestCheckFindsEdits(t *testing.T) {
	for _, tc := range []struct {
		host                 Host
		file, old, new, want string
	}{
		{claude, ".claude/settings.json", `"Stop"`, `"Other"`, "missing for Stop"},
		{claude, ".claude/settings.json", `"block"`, `"continue"`, "edited"},
		{claude, ".claude/settings.json", "{", `{"disableAllHooks": true,`, "disableAllHooks"},
		{claude, ".claude/settings.json", "{", "{,", "line 1: invalid JSON"},
		{claude, "policy.json", "", `{"allowManagedHooksOnly": true}`, "allowManagedHooksOnly"},
		{codex, ".codex/config.toml", "", "features.hooks = false\n", "features.hooks"},
		{codex, ".codex/config.toml", "args", "enabled = false\nargs", "mcp_servers.gatehouse.enabled"},
		{codex, ".codex/config.toml", "args", "= args", "line 3: invalid"},
		{gemini, ".gemini/settings.json", "{", `{"hooksConfig": {"enabled": false},`, "hooksConfig.enabled"},
		{gemini, ".gemini/settings.json", "{", `{"hooksConfig": {"disabled": ["gatehouse"]},`, "hooksConfig.disabled"},
		{gemini, ".gemini/settings.json", "{", `{"mcp": {"allowed": ["other"]},`, "mcp.allowed"},
	} {
		path := inHome(t, tc.file)
		l := mustInstall(t)
		mustConnect(t, tc.host, l)
		now, err := readSnapshot(path)
		must(t, err)
		mustWrite(t, path, strings.Replace(now.text, tc.old, tc.new, 1))
		wantFault(t, tc.host, l, tc.want)
	}
}

func TestHookSettingsFollowsVariables(t *testing.T) {
	env := map[string]string{"HOME": "/h", "CLAUDE_CONFIG_DIR": "/c", "CODEX_HOME": "/x", "GEMINI_CLI_HOME": "/g"}
	getenv := func(name string) string { return env[name] }
	got := HookSettings(getenv)
	for _, want := range []string{"/c/settings.json", "/c/.claude.json", "/x/hooks.json", "/g/.gemini/settings.json", "/h/.claude/settings.json", "/h/.cursor/hooks.json"} {
		if !slices.Contains(got, want) {
			t.Errorf("%v lacks %s", got, want)
		}
	}
	clear(env)
	if got := HookSettings(getenv); len(got) > 0 {
		t.Errorf("with no home, got %v", got)
	}
}

//go:build unix

package hosts

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/places"
)

// inHome is tempHome for another file.
func inHome(t *testing.T, path string) string {
	t.Helper()
	return filepath.Join(filepath.Dir(tempHome(t)), path)
}

func mustConnect(t *testing.T, h Host, l Launch) {
	t.Helper()
	changes, err := h.Connect(l)
	must(t, err)
	for _, c := range changes {
		mustApply(t, c)
	}
	if again, err := h.Connect(l); err != nil || len(again) > 0 {
		t.Fatalf("connecting %s twice gave %d changes and error %v", h.Name, len(again), err)
	}
}

func mustDisconnect(t *testing.T, h Host) {
	t.Helper()
	changes, err := h.Disconnect()
	must(t, err)
	for _, c := range changes {
		mustApply(t, c)
	}
}

func wantValues(t *testing.T, path string, want map[string]string) {
	t.Helper()
	for query, value := range want {
		if got := gjson.Get(mustRead(t, path), query+"|@ugly").String(); got != value {
			t.Errorf("%s is %s, want %s", query, got, value)
		}
	}
}

func TestClaudeHooks(t *testing.T) {
	path := inHome(t, ".claude/settings.json")
	l := installed
	l.Relay = "/opt/my bin/gatehouse-hook"
	mustConnect(t, claude, l)
	wantValues(t, path, map[string]string{
		"hooks.@keys.#":                       "10",
		"hooks.Stop":                          `[{"hooks":[{"type":"command","command":"/opt/my bin/gatehouse-hook","args":["claude","--config","/data","--data","/data"],"timeout":10}]}]`,
		"hooks.@values.#.0.hooks.0.onFailure": `["block"]`,
		"hooks.PreToolUse.0.hooks.0.[onFailure,timeout]":            `["block",86400]`,
		"hooks.PermissionRequest.0.hooks.0.[timeout,statusMessage]": `[86400,"` + heldMessage + `"]`,
	})
}

func TestGeminiCountsMilliseconds(t *testing.T) {
	path := inHome(t, ".gemini/settings.json")
	mustConnect(t, gemini, installed)
	wantValues(t, path, map[string]string{"hooks.BeforeTool.0.hooks.0.timeout": "86400000", "hooks.AfterTool.0.hooks.0.timeout": "10000"})
}

func TestReconnectLeavesOneHookInItsPlace(t *testing.T) {
	path := inHome(t, ".claude/settings.json")
	const theirs = `{"type":"command","command":"echo gatehouse hook claude"}`
	mustWrite(t, path, `{"hooks":{
		"Stop":[{"hooks":[{"command":"/old/gatehouse hook claude","async":true},`+theirs+`]},{"hooks":[{"command":"gatehouse-hook claude"}]}],
		"PreToolUse":[{"matcher":"Bash","hooks":[`+theirs+`,{"command":"/old/gatehouse-hook","args":["claude"]}]}],
		"Setup":[{"matcher":"","hooks":[{"command":"'/o d/gatehouse-hook' claude || exit 1"}]}]}}`)
	mustConnect(t, claude, Launch{Program: "/new/gatehouse"})
	wantValues(t, path, map[string]string{
		"hooks.Stop":                         `[{"hooks":[{"type":"command","command":"/new/gatehouse","args":["hook","claude"],"timeout":10},` + theirs + `]}]`,
		"hooks.PreToolUse.#.hooks.#.command": `[["echo gatehouse hook claude"],["/new/gatehouse"]]`,
		"hooks.Setup":                        "",
	})
	mustDisconnect(t, claude)
	wantValues(t, path, map[string]string{
		"hooks": `{"Stop":[{"hooks":[` + theirs + `]}],"PreToolUse":[{"matcher":"Bash","hooks":[` + theirs + `]}]}`,
	})
}

func TestCommentsSurvive(t *testing.T) {
	const original = `// my settings
{
  "mcpServers": {
    // none yet
  },
  "hooks": {
    "BeforeTool": [
      {"hooks": [{"type": "command", "command": "lint"}]} // first, "really"
    ],
    /* more, later */
  }, // the end
}
// bye`
	for h, name := range map[*Host]string{&gemini: ".gemini/settings.json", &cursor: ".cursor/mcp.json"} {
		path := inHome(t, name)
		mustWrite(t, path, original)
		mustConnect(t, *h, installed)
		must(t, os.Remove(backupPath(path)))
		mustDisconnect(t, *h)
		wantFile(t, path, original)
	}
}

func TestDisconnectRemovesHooksDespiteAnotherFault(t *testing.T) {
	path := tempHome(t)
	mustConnect(t, claude, installed)
	mustWrite(t, path, "{")
	changes, err := claude.Disconnect()
	wantError(t, err, path)
	if len(changes) != 1 || changes[0].after != "{}\n" {
		t.Errorf("planned %+v, want the hooks removed", changes)
	}
}

func TestShellLinesKeepAnyPathAndMapFailures(t *testing.T) {
	program := filepath.Join(t.TempDir(), "it's \"a\" `$dir` \\*; é", relayName)
	mustWrite(t, program, "#!/bin/sh\nprintf '%s|' \"$@\"\nexit 7\n")
	must(t, os.Chmod(program, 0o700))
	words := []string{program, "codex", "--data", "~/a b", "{x,y}"}

	for role, wantCode := range map[role]int{guard: 2, prompt: 1, notice: 1} {
		line, err := shellLine(event{role: role}, words)
		must(t, err)
		cmd := exec.Command("/bin/sh", "-c", line)
		out, _ := cmd.Output()
		if code := cmd.ProcessState.ExitCode(); code != wantCode || string(out) != "codex|--data|~/a b|{x,y}|" {
			t.Errorf("%s printed %q and exited with %d, want %d", line, out, code, wantCode)
		}
	}

	tempHome(t)
	mustConnect(t, codex, Launch{Program: installed.Program, Relay: program})
	if !codex.Connected() {
		t.Error("the hooks were not recognised")
	}
}

func TestAPathThatTheHostWouldExpandIsRefused(t *testing.T) {
	tempHome(t)
	l := installed
	l.Home = places.HomeIn("/data/$USER")
	_, err := gemini.Connect(l)
	wantError(t, err, "/data/$USER", "variable")
}

func TestUndoNamesEveryFile(t *testing.T) {
	home := inHome(t, "")
	for _, want := range []string{"gatehouse disconnect codex", home + "/.codex/config.toml, mcp_servers.gatehouse", home + "/.codex/hooks.json", "blocks every"} {
		if got := codex.Undo(); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

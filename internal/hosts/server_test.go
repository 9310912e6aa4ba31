//go:build unix

package hosts

import (
	"os"
	"strings"
	"testing"

	"github.com/gatehouse/gatehouse/internal/places"
)

var installed = Launch{Program: "/opt/bin/gatehouse", Env: map[string]string{"GATEHOUSE_HOME": "/data"}, Home: places.HomeIn("/data")}

func TestConnectWritesWhatClaudeWould(t *testing.T) {
	path := tempHome(t)
	change := mustPlanConnect(t, installed)
	if _, err := os.Stat(path); err == nil {
		t.Fatal("planning created the file")
	}
	mustApply(t, change)
	wantFile(t, path, `{
  "mcpServers": {
    "gatehouse": {
      "type": "stdio",
      "command": "/opt/bin/gatehouse",
      "args": [
        "mcp"
      ],
      "env": {
        "GATEHOUSE_HOME": "/data"
      }
    }
  }
}
`)
	mustApply(t, mustPlanDisconnect(t))
	wantFile(t, path, "{}\n")
}

func TestReconnectKeepsTheUsersAdditions(t *testing.T) {
	path := tempSettings(t, `{"mcpServers": {"gatehouse": {"alwaysLoad": true, "command": "/old/gatehouse", "args": ["mcp", "--tools", "gate"], "env": {"MINE": "1"}}}}`)
	mustApply(t, mustPlanConnect(t, installed))
	wantFile(t, path, `{"mcpServers": {"gatehouse": {"alwaysLoad": true, "command": "/opt/bin/gatehouse", "args": ["mcp", "--tools", "gate"], "env": {"MINE": "1", "GATEHOUSE_HOME": "/data"}}}}`)
}

func TestConnectIgnoresHowStringsAreEscaped(t *testing.T) {
	tempSettings(t, `{"mcpServers":{"gatehouse":{"command":"\/opt\/bin\/gatehouse","args":["mcp"],"env":{"GATEHOUSE_HOME":"\u002fdata"}}}}`)
	if changes, err := claudeServer.Connect(installed); err != nil || len(changes) > 0 {
		t.Errorf("got %d changes and error %v, want neither", len(changes), err)
	}
}

func TestAnotherServerOfOurNameIsLeftAlone(t *testing.T) {
	for _, entry := range []string{
		`{"type":"http","url":"https://example.com/?key=s3cret"}`,
		`{"command":"npx","args":["gatehouse","mcp"]}`,
		`{"command":"/bin/other","args":["mcp"]}`,
		`{"command":"gatehouse","args":["exec","--","other","mcp"]}`,
		`"gatehouse"`,
	} {
		path := tempSettings(t, `{"mcpServers":{"gatehouse":`+entry+`}}`)
		_, connectErr := claudeServer.Connect(installed)
		_, disconnectErr := claudeServer.Disconnect()
		for _, err := range []error{connectErr, disconnectErr} {
			wantError(t, err, path, "rename or remove")
			if strings.Contains(err.Error(), "s3cret") {
				t.Errorf("error quotes the entry: %v", err)
			}
		}
	}
}

func TestARenamedBinaryKnowsItsOwnEntry(t *testing.T) {
	path := tempSettings(t, "{}")
	running, err := os.Executable()
	must(t, err)
	mustApply(t, mustPlanConnect(t, Launch{Program: running}))
	mustApply(t, mustPlanConnect(t, Launch{Program: running, Env: installed.Env, Home: installed.Home}))
	mustApply(t, mustPlanDisconnect(t))
	wantFile(t, path, "{}")
}

func TestDisconnectKeepsLaterEdits(t *testing.T) {
	path := tempSettings(t, `{"starts":1,"projects":{"/p":{"mcpServers":{"gatehouse":{}}}}}`)
	mustApply(t, mustPlanConnect(t, installed))
	mustWrite(t, path, strings.Replace(mustRead(t, path), `"starts":1`, `"starts":2`, 1))
	mustApply(t, mustPlanDisconnect(t))
	wantFile(t, path, `{"starts":2,"projects":{"/p":{"mcpServers":{"gatehouse":{}}}}}`)
}

func TestDiffShowsOnlyOurEntry(t *testing.T) {
	path := tempSettings(t, `{"key":"s3cret","mcpServers":{"gatehouse":{"command":"/old/gatehouse","env":{"MINE":"s3cret"},"args":["mcp"]},"other":{"env":{"KEY":"s3cret"}}}}`)
	label := path + " (mcpServers.gatehouse)\n"
	want := "--- " + label + "+++ " + label + `@@ -1,7 +1,8 @@
 {
-  "command": "/old/gatehouse",
+  "command": "/opt/bin/gatehouse",
   "env": {
-    "MINE": "(hidden)"
+    "MINE": "(hidden)",
+    "GATEHOUSE_HOME": "/data"
   },
   "args": [
     "mcp"
`
	if got := mustPlanConnect(t, installed).Diff(); got != want {
		t.Errorf("connect shows\n%s\nwant\n%s", got, want)
	}
	got := mustPlanDisconnect(t).Diff()
	if strings.Contains(got, "s3cret") || !strings.Contains(got, `-  "command": "/old/gatehouse"`) {
		t.Errorf("disconnect shows\n%s", got)
	}
}

func TestReconnectForgetsAnEarlierHome(t *testing.T) {
	path := tempSettings(t, `{"mcpServers":{"gatehouse":{"command":"/opt/bin/gatehouse","args":["mcp"],"env":{"GATEHOUSE_HOME":"/old","MINE":"1"}}}}`)
	mustApply(t, mustPlanConnect(t, Launch{Program: installed.Program}))
	wantFile(t, path, `{"mcpServers":{"gatehouse":{"command":"/opt/bin/gatehouse","args":["mcp"],"env":{"MINE":"1"}}}}`)
}

func TestCodexConfigIsEditedInPlace(t *testing.T) {
	const original = "# mine\nmodel = \"x\"  # why\n\n[mcp_servers.other]\ncommand = \"other\"\n"
	path := inHome(t, ".codex/config.toml")
	mustWrite(t, path, original)
	mustConnect(t, codex, installed)
	wantFile(t, path, original+`
[mcp_servers.gatehouse]
command = '/opt/bin/gatehouse'
args = ['mcp']
default_tools_approval_mode = 'approve'

[mcp_servers.gatehouse.env]
GATEHOUSE_HOME = '/data'
`)
	const later = "\n# about the next table\n[tui]\ntheme = \"dark\"\n"
	mustWrite(t, path, mustRead(t, path)+later)
	mustDisconnect(t, codex)
	wantFile(t, path, original+later)
}

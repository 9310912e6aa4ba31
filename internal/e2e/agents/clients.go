package agents

import (
	"fmt"
	"os/exec"
	"testing"
)

// Claude sets up Claude Code past its first-run screens and starts its model.
// An interactive run needs "--permission-mode manual", because the default
// mode asks a server whether each call is safe.
func Claude(t *testing.T, script Script) *Client {
	t.Helper()
	c := newClient(t, "claude", dialect{
		headless: []string{"-p", Prompt, "--permission-mode", "manual"},
		bypass:   []string{"-p", Prompt, "--permission-mode", "bypassPermissions"},
		shell:    func(command string) Turn { return Turn{Tool: "Bash", Input: object{"command": command}} },
		mcp:      func(server, tool string) Turn { return Turn{Tool: "mcp__" + server + "__" + tool} },
	}, script)
	c.program = []string{c.installed("@anthropic-ai/claude-code-linux-*/claude")}
	c.env = append(c.env,
		"ANTHROPIC_API_KEY="+dummyKey,
		"ANTHROPIC_BASE_URL="+c.url,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"DISABLE_ERROR_REPORTING=1",
		"DISABLE_TELEMETRY=1",
		"IS_SANDBOX=1", // root is otherwise refused bypass mode
	)
	c.writeJSON(".claude.json", object{
		"hasCompletedOnboarding": true,
		"theme":                  "dark",
		"customApiKeyResponses":  map[string][]string{"approved": {dummyKey}, "rejected": {}},
		"projects":               object{c.Project: object{"hasTrustDialogAccepted": true}},
	})
	c.writeJSON(".claude/settings.json", object{"skipDangerousModePermissionPrompt": true})
	return c
}

// codexConfig names a model that is offered apply_patch and calls its tools
// directly, and marks the offer of a newer one as seen. The others that Codex
// knows call their tools from code.
const codexConfig = `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[features]
apps = false
daemon_auto_start = false # a background server would outlive the test
plugins = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"

[projects.%q]
trust_level = "trusted"
`

// Codex sets up Codex past its first-run screens and starts its model.
// Headless and Bypass run hooks that nobody has trusted; Command does not.
func Codex(t *testing.T, script Script) *Client {
	t.Helper()
	const anyFolder, anyHook = "--skip-git-repo-check", "--dangerously-bypass-hook-trust"
	c := newClient(t, "codex", dialect{
		headless: []string{"exec", Prompt, anyFolder, anyHook, "--sandbox", "workspace-write"},
		bypass:   []string{"exec", Prompt, anyFolder, anyHook, "--dangerously-bypass-approvals-and-sandbox"},
		shell: func(command string) Turn {
			return Turn{Tool: "exec_command", Input: object{"cmd": command, "login": false}}
		},
		mcp: func(server, tool string) Turn { return Turn{Namespace: "mcp__" + server, Tool: tool} },
	}, script)
	// Killing the npm launcher would leave the real program running.
	c.program = []string{c.installed("@openai/codex-linux-*/vendor/*/bin/codex")}
	c.env = append(c.env, "SCRIPTED_KEY="+dummyKey)
	c.write(".codex/config.toml", fmt.Sprintf(codexConfig, c.url, c.Project))
	return c
}

// Gemini sets up Gemini CLI past its first-run screens and starts its model.
// Headless withholds every tool that would need a prompt, the shell among them,
// unless it is given as in "--allowed-tools", "run_shell_command".
func Gemini(t *testing.T, script Script) *Client {
	t.Helper()
	c := newClient(t, "gemini", dialect{
		headless: []string{"-p", Prompt},
		bypass:   []string{"-p", Prompt, "--approval-mode", "yolo"},
		shell:    func(command string) Turn { return Turn{Tool: "run_shell_command", Input: object{"command": command}} },
		mcp:      func(server, tool string) Turn { return Turn{Tool: "mcp_" + server + "_" + tool} },
	}, script)
	node, err := exec.LookPath("node")
	if err != nil {
		t.Fatalf("%v; Gemini CLI needs Node.js 20 or later", err)
	}
	c.program = []string{node, c.installed("@google/gemini-cli/bundle/gemini.js")}
	c.env = append(c.env,
		"GEMINI_API_KEY="+dummyKey,
		"GOOGLE_GEMINI_BASE_URL="+c.url,
		"GEMINI_CLI_NO_RELAUNCH=true", // a relaunched copy would outlive a kill
	)
	c.writeJSON(".gemini/settings.json", object{
		"model":     object{"name": "gemini-2.5-flash"}, // the default asks a model to choose one
		"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
		"telemetry": object{"enabled": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	})
	c.writeJSON(".gemini/trustedFolders.json", object{c.Project: "TRUST_FOLDER"})
	return c
}

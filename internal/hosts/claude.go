package hosts

import (
	"runtime"

	"github.com/gatehouse/gatehouse/internal/hosts/jsonedit"
)

var claude = Host{
	Name: "claude", Title: "Claude Code", command: "claude", expands: "${",
	folder: locations.claude, files: claudeFiles, obstacles: claudeObstacles,
}

var claudeHooks = hooks{
	host: "claude", parse: jsonedit.Parse, handler: claudeHandler,
	events: []event{
		{"SessionStart", notice},
		{"SessionEnd", closing},
		{"UserPromptSubmit", notice},
		{"PreToolUse", guard},
		{"PermissionRequest", prompt},
		{"PostToolUse", notice},
		{"PostToolUseFailure", notice},
		{"PostToolBatch", notice},
		{"Stop", notice},
		{"Notification", notice},
	},
}

// claudePolicy is the file in which an administrator overrides every user.
var claudePolicy = map[string]string{
	"darwin":  "/Library/Application Support/ClaudeCode/managed-settings.json",
	"linux":   "/etc/claude-code/managed-settings.json",
	"windows": `C:\Program Files\ClaudeCode\managed-settings.json`,
}[runtime.GOOS]

func claudeFiles(p locations) []file {
	// This is the file that "claude mcp add --scope user" edits.
	servers := p.claudeState()
	if exists(p.claudeLegacyState()) {
		servers = p.claudeLegacyState()
	}
	return []file{
		{servers, []part{jsonServer(jsonedit.Parse).stdio()}},
		{p.claudeSettings(), []part{claudeHooks}},
	}
}

// claudeHandler gives args, so no shell is involved.
func claudeHandler(e event, words []string) (handler, error) {
	h := handler{
		Type: "command", Command: words[0], Args: words[1:],
		Timeout: int64(e.timeout().Seconds()), StatusMessage: e.statusMessage(),
	}
	// On other events this would have a failure refuse the user's prompts and
	// hide the host's own dialog.
	if e.role == guard {
		h.OnFailure = "block"
	}
	return h, nil
}

func claudeObstacles(p locations, _ Launch) (found []Finding) {
	for _, s := range []struct{ path, key string }{
		{p.claudeSettings(), "disableAllHooks"},
		{claudePolicy, "disableAllHooks"},
		{claudePolicy, "allowManagedHooksOnly"},
	} {
		if peek(s.path, jsonedit.Parse).Get(s.key).Bool() {
			found = append(found, switchedOff("the hooks", s.key, s.path))
		}
	}
	return found
}

package hooks

import (
	"github.com/gatehouse/gatehouse/internal/hookwire"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/sessions"
)

var codex = adapter{
	events: map[string]sessions.Type{
		"SessionStart": sessions.SessionStart, "UserPromptSubmit": sessions.Prompt, "PreToolUse": sessions.BeforeTool,
		"PermissionRequest": sessions.HostPrompt, "PostToolUse": sessions.AfterTool, "Stop": sessions.TurnEnd, "SessionEnd": sessions.SessionEnd,
	},
	read: func(_ message, r hookwire.Request, e *sessions.Event) {
		// Codex runs the tool if it is told to ask, and fails a prompt's answer that has an edit.
		e.Host = sessions.Host{Agent: "codex", Title: "Codex", HasDialog: true, AlwaysPrompts: true}
		e.PID = findHost(r, "codex").pid
	},
	reply: func(name string, e sessions.Event, a sessions.Answer) any {
		if e.Type == sessions.BeforeTool && a.Verdict == policy.Allow && a.Input.IsZero() {
			return nil // it takes an allow only together with new input
		}
		return replyClaude(name, e, a)
	},
}

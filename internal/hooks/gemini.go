package hooks

import (
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/hookwire"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/sessions"
)

var gemini = adapter{
	events: map[string]sessions.Type{
		"SessionStart": sessions.SessionStart, "BeforeAgent": sessions.Prompt, "BeforeTool": sessions.BeforeTool,
		"AfterTool": sessions.AfterTool, "Notification": sessions.HostWaiting, "AfterAgent": sessions.TurnEnd, "SessionEnd": sessions.SessionEnd,
	},
	read: func(m message, r hookwire.Request, e *sessions.Event) {
		// With nobody at it, Gemini CLI waits for ever when it is made to ask.
		host := findHost(r, "node", "gemini")
		headless := slices.ContainsFunc(host.args, func(arg string) bool { return arg == "-p" || arg == "--prompt" || strings.HasPrefix(arg, "--prompt=") })
		e.Host = sessions.Host{Agent: "gemini-cli", Title: "Gemini CLI", CanAsk: host.inTerminal() && !headless}
		e.PID, e.Project = host.pid, r.Getenv("GEMINI_PROJECT_DIR")
		e.Failed = m.get("tool_response", "error").IsObject() ||
			(e.Tool == "run_shell_command" && strings.Contains(m.get("tool_response", "llmContent").Str, "\nExit Code: "))
		if e.Type == sessions.TurnEnd {
			e.Text = m.text("prompt_response")
		}
		if e.Type == sessions.HostWaiting && m.text("notification_type") != "ToolPermission" {
			e.Type = sessions.Unknown
		}
	},
	reply: func(name string, _ sessions.Event, a sessions.Answer) any {
		if a == (sessions.Answer{}) {
			return nil
		}
		out := struct {
			Verdict  string   `json:"decision,omitempty"`
			Reason   string   `json:"reason,omitempty"`
			Shown    string   `json:"systemMessage,omitempty"`
			Specific specific `json:"hookSpecificOutput,omitzero"`
		}{Verdict: a.Verdict.String(), Reason: a.Reason}
		if a.Verdict == policy.Ask {
			out.Shown = a.Reason
		}
		if !a.Input.IsZero() || a.Context != "" {
			out.Specific = specific{Event: name, ToolInput: a.Input, Context: a.Context}
		}
		return out
	},
}

package hooks

import (
	"strconv"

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
		e.Host = sessions.Host{Agent: "gemini-cli", Title: "Gemini CLI"}
		parent, _ := strconv.Atoi(r.Getenv(hookwire.Parent))
		e.PID, e.Host.CanAsk = findGemini(parent)
		e.Project, e.Failed = r.Getenv("GEMINI_PROJECT_DIR"), m.get("tool_response", "error").IsObject()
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

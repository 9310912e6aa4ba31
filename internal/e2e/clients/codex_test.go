//go:build e2e

package clients

import (
	"strings"
	"testing"

	"github.com/gatehouse/gatehouse/internal/e2e/agents"
)

func TestInteractiveCodexAsksOnceAndStaysInItsSandbox(t *testing.T) {
	escalate := func(command string) agents.Turn {
		return agents.Turn{Tool: "exec_command", Input: object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It writes."}}
	}
	patch := agents.Turn{Tool: "apply_patch", Input: agents.Freeform("*** Begin Patch\n*** Add File: patched\n+new\n*** End Patch\n")}
	w := begin(t, agents.Codex, escalate("touch approved"), escalate("truncate -s 0 ruled"), patch)
	w.Save("rules.toml", rules+"[[rule]]\ncommand = \"truncate\"\nthen = \"allow\"\n[[rule]]\ntool = \"apply_patch\"\nthen = \"ask\"\n")
	c := w.Console(120, 30)
	w.window("--dangerously-bypass-hook-trust", "-s", "read-only", "-a", "on-request", agents.Prompt)

	c.Live("$ touch approved")
	c.Sees("your approval also holds")
	c.Press("a")
	c.Live("$ truncate -s 0 ruled")
	c.Sees("it will run outside Codex's sandbox")
	c.Note("d", "Stay inside.")
	c.Live("patched · new file")
	c.Press("a")
	c.Sees("finished: All done.")
	w.made("approved patched")
	w.told(1, "Stay inside.")
	if asked := strings.Count(w.Run("audit", "export"), `"request.opened"`); asked != 3 {
		t.Errorf("the person was asked %d times", asked)
	}
}

func TestAPatchThroughCodexsShellIsJudgedWhereItLands(t *testing.T) {
	w := begin(t, agents.Codex, "cd .. && apply_patch <<'E'\n*** Begin Patch\n*** Add File: project/kept\n+x\n*** End Patch\nE")
	w.Save("rules.toml", "[[rule]]\npath = \"kept\"\nthen = \"deny\"\n")
	w.start(w.client.Bypass())()
	w.made("")
	w.told(0, "Blocked by gatehouse")
}

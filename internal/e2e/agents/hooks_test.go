//go:build e2e

package agents_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/e2e/agents"
)

const refusal = "Not that file, please."

// standInHook leaves a file in dir for each event. It denies a call that
// mentions "forbidden", and fails in the way that a call names.
func standInHook(host, dir string) error {
	payload, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	event := gjson.GetBytes(payload, "hook_event_name").Str
	if err := os.WriteFile(filepath.Join(dir, event), payload, 0o600); err != nil {
		return err
	}
	if event != "PreToolUse" && event != "BeforeTool" {
		return nil
	}
	switch input := gjson.GetBytes(payload, "tool_input").Raw; {
	case strings.Contains(input, "failed"):
		return errors.New("the stand-in fails")
	case strings.Contains(input, "killed"):
		self, err := os.FindProcess(os.Getpid())
		if err != nil {
			return err
		}
		return self.Kill()
	case !strings.Contains(input, "forbidden"):
	case host == "gemini":
		fmt.Printf(`{"decision":"deny","reason":%q}`, refusal)
	default:
		fmt.Printf(`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":%q}}`, refusal)
	}
	return nil
}

func touch(names ...string) func(*agents.Client) agents.Turn {
	return func(c *agents.Client) (turn agents.Turn) {
		for _, name := range names {
			turn.Parallel = append(turn.Parallel, c.Shell("touch "+name))
		}
		return turn
	}
}

func TestHooksSeeASessionAndDenyACall(t *testing.T) {
	events := map[string]string{
		"claude": "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolBatch Stop SessionEnd",
		"codex":  "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop SessionEnd",
		"gemini": "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd",
	}
	eachClient(t, func(t *testing.T, start newClient) {
		c := oneTurn(t, start, touch("forbidden", "fine"))
		_, l := connect(t, c)
		finish(t, c.Bypass())

		wantMade(t, c, "forbidden", false)
		wantMade(t, c, "fine", true)
		wantTold(t, c, refusal)
		for event := range strings.FieldsSeq(events[c.Host]) {
			if _, err := os.Stat(filepath.Join(l.Home.Data, event)); err != nil {
				t.Errorf("the hook did not see %s", event)
			}
		}
	})
}

func TestAHookThatCrashesBlocksTheCall(t *testing.T) {
	eachClient(t, func(t *testing.T, start newClient) {
		c := oneTurn(t, start, touch("failed", "killed", "fine"))
		connect(t, c)
		finish(t, c.Bypass())

		wantMade(t, c, "failed", false)
		wantMade(t, c, "killed", false)
		wantMade(t, c, "fine", true)
	})
}

func TestAMissingHookBlocksCallsButNotTheConversation(t *testing.T) {
	eachClient(t, func(t *testing.T, start newClient) {
		c := oneTurn(t, start, touch("fine"))
		_, l := connect(t, c)
		must(t, os.Remove(l.Program))
		finish(t, c.Bypass())

		wantMade(t, c, "fine", false)
		wantTold(t, c, "gatehouse")
	})
}

func TestCodexPatchesPassTheHook(t *testing.T) {
	c := oneTurn(t, agents.Codex, func(*agents.Client) (turn agents.Turn) {
		for _, name := range []string{"forbidden", "fine"} {
			patch := agents.Freeform("*** Begin Patch\n*** Add File: " + name + "\n+hello\n*** End Patch\n")
			turn.Parallel = append(turn.Parallel, agents.Turn{Tool: "apply_patch", Input: patch})
		}
		return turn
	})
	connect(t, c)
	finish(t, c.Headless())

	wantMade(t, c, "forbidden", false)
	wantMade(t, c, "fine", true)
}

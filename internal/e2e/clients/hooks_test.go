//go:build e2e

package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/e2e/agents"
	"github.com/gatehouse/gatehouse/internal/e2e/rig"
	"github.com/gatehouse/gatehouse/internal/terminal"
)

const rules = `
[[rule]]
command = "touch"
then = "ask"

[[rule]]
command = "mkdir"
then = "deny"
reason = "No new folders."
`

// trial is a real client that is connected, and will make some calls.
type trial struct {
	*rig.Rig
	client *agents.Client
}

type newClient func(*testing.T, agents.Script) *agents.Client

func eachHost(t *testing.T, test func(*testing.T, newClient)) {
	for name, open := range map[string]newClient{"claude": agents.Claude, "codex": agents.Codex, "gemini": agents.Gemini} {
		t.Run(name, func(t *testing.T) { test(t, open) })
	}
}

// begin takes each turn as a shell command or as a Turn.
func begin(t *testing.T, open newClient, turns ...any) (w trial) {
	w.client = open(t, func(results []agents.Result) agents.Turn {
		if len(results) >= len(turns) {
			return agents.Turn{Text: "All done."}
		}
		if command, ok := turns[len(results)].(string); ok {
			return w.client.Shell(command)
		}
		return turns[len(results)].(agents.Turn)
	})
	w.Rig = rig.In(t, w.client.Home, w.client.Project, w.client.Env())
	w.Save("rules.toml", rules)
	w.Run("connect", w.client.Host)
	return w
}

// start runs the client, and returns a function that waits for it.
func (w trial) start(cmd *exec.Cmd) (wait func()) {
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	w.Must(cmd.Start())
	return func() {
		w.Helper()
		defer time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() }).Stop()
		if err := cmd.Wait(); err != nil {
			w.Fatalf("%v: %s", err, &out)
		}
	}
}

func (w trial) made(want string) {
	w.Helper()
	entries, _ := filepath.Glob(w.Project + "/*")
	for i := range entries {
		entries[i] = filepath.Base(entries[i])
	}
	if got := strings.Join(entries, " "); got != want {
		w.Errorf("the project holds %q, want %q; the model was told %+v", got, want, w.client.Results())
	}
}

func (w trial) told(result int, want string) {
	w.Helper()
	if results := w.client.Results(); len(results) <= result || !strings.Contains(results[result].Text, want) {
		w.Errorf("result %d lacks %q: %+v", result, want, results)
	}
}

func approveDenyAndEdit(c *rig.Console) {
	c.Live("$ touch approved")
	c.Press("a")
	c.Live("$ touch denied")
	c.Note("d", "Not that one.")
	c.Live("$ touch draft")
	c.Press("e")
	c.Sees("Edit the command")
	c.Press("-edited\x13")
	c.Live("run this edit")
	c.Press("a")
	c.Sees("finished: All done.")
}

func TestApprovedDeniedAndEditedCalls(t *testing.T) {
	eachHost(t, func(t *testing.T, open newClient) {
		w := begin(t, open, "touch approved", "touch denied", "touch draft")
		c := w.Console(120, 30)
		wait := w.start(w.client.Bypass())
		approveDenyAndEdit(c)
		wait()
		w.made("approved draft-edited")
		w.told(1, "Not that one.")
		if !w.client.Heard("The user edited this") {
			t.Error("the model was not told of the edit")
		}
		if journal := w.Run("audit", "export"); strings.Count(journal, `"call.ran"`) != 2 || strings.Contains(journal, "despite") {
			t.Errorf("the outcomes are wrong:\n%s", journal)
		}
	})
}

func TestADenyRuleHoldsInBypassModeWithNoConsole(t *testing.T) {
	eachHost(t, func(t *testing.T, open newClient) {
		w := begin(t, open, "mkdir forbidden", "touch unapproved", "cp /dev/null ordinary")
		w.start(w.client.Bypass())()
		w.made("ordinary")
		w.told(0, "No new folders.")
		if journal := w.Run("audit", "export"); !strings.Contains(journal, "call.denied_by_rule") {
			t.Errorf("the denial was not recorded:\n%s", journal)
		}
	})
}

func TestKillingTheConsoleMidWaitRunsNothing(t *testing.T) {
	eachHost(t, func(t *testing.T, open newClient) {
		w := begin(t, open, "touch held", "cp /dev/null ordinary")
		c := w.Console(120, 30)
		wait := w.start(w.client.Bypass())
		c.Sees("$ touch held")
		c.Kill()
		wait()
		w.made("ordinary")
	})
}

func TestClaudeCodesOwnPromptsInPrintMode(t *testing.T) {
	w := begin(t, agents.Claude, "touch approved", "touch denied", "touch draft")
	w.Save("rules.toml", "")
	c := w.Console(120, 30)
	wait := w.start(w.client.Headless())
	approveDenyAndEdit(c)
	wait()
	w.made("approved draft-edited")
	w.told(1, "Not that one.")
}

// window is an interactive client.
type window struct {
	*terminal.Terminal
	w trial
}

func (w trial) interactive(mode string) window {
	return w.window("--permission-mode", mode, agents.Prompt)
}

func (w trial) window(args ...string) window {
	t, err := terminal.Start(w.client.Command(args...), terminal.Options{Width: 110, Height: 45})
	w.Must(err)
	w.Cleanup(t.Kill)
	return window{t, w}
}

func (v window) answer(shown, keys string) {
	v.w.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	v.w.Must(v.Await(ctx, func(screen string) bool { return strings.Contains(screen, shown) }))
	v.w.Must(v.Type(keys))
}

func TestInteractiveClaudeCode(t *testing.T) {
	for name, text := range map[string]string{"held by a rule": rules, "its own prompts": ""} {
		t.Run(name, func(t *testing.T) {
			w := begin(t, agents.Claude, "touch approved", "touch denied", "touch draft")
			w.Save("rules.toml", text)
			c := w.Console(120, 30)
			w.interactive("manual")
			approveDenyAndEdit(c)
			w.made("approved draft-edited")
			w.told(1, "Not that one.")
			if !w.client.Heard("The user edited this") {
				t.Error("the model was not told of the edit")
			}
		})
	}
}

func TestAnsweringInClaudeCodeItself(t *testing.T) {
	w := begin(t, agents.Claude, "touch handed", "cp /dev/null yes", "cp /dev/null no")
	c, claude := w.Console(120, 30), w.interactive("manual")
	c.Live("$ touch handed")
	c.Press("h")
	c.Sees("handed back")
	claude.answer("Do you want to proceed?", "")
	time.Sleep(time.Second) // Claude Code ignores a key in a dialog that has just opened
	claude.answer("", "\r")
	c.Live("$ cp /dev/null yes")
	claude.answer("Do you want to proceed?", "\r")
	c.Live("$ cp /dev/null no")
	claude.answer("Do you want to proceed?", "\x1b")
	c.Sees("Nothing is waiting", "answered there cp /dev/null yes", "answered there cp /dev/null no")
	w.made("handed yes")
}

func TestKillingTheConsoleLeavesInteractiveClaudeCodeAsking(t *testing.T) {
	w := begin(t, agents.Claude, "touch held")
	c, claude := w.Console(120, 30), w.interactive("manual")
	c.Sees("$ touch held")
	c.Kill()
	claude.answer("Do you want to proceed?", "")
	w.made("")
}

func TestInteractiveGeminiIsMadeToAskEvenInYoloMode(t *testing.T) {
	w := begin(t, agents.Gemini, "touch asked")
	w.window("--approval-mode", "yolo", "-i", agents.Prompt).answer("Allow once", "")
	w.made("")
}

func TestClaudeCodesQuestionsAndPlans(t *testing.T) {
	question := agents.Turn{Tool: "AskUserQuestion", Input: object{"questions": []object{{"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": []object{{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}}}}}}
	plan := agents.Turn{Tool: "ExitPlanMode", Input: object{"plan": "# Paint it\n\n1. Buy paint."}}
	w := begin(t, agents.Claude, question, plan, plan)
	c := w.Console(120, 30)
	w.interactive("plan")
	c.Live("Red · Warm")
	c.Press("a")
	c.Sees("Question 1 of 1", "enter answer")
	c.Press("j\r")
	c.Live("send back")
	c.Note("r", "Sand it first.")
	c.Sees("✗ deni")
	c.Live("send back")
	c.Press("a")
	c.Sees("finished: All done.")
	w.told(0, "Blue")
	w.told(1, "Sand it first.")
	w.told(2, "approved")
}

func TestJumpingToASessionsTmuxPane(t *testing.T) {
	r := rig.New(t)
	socket := filepath.Join(r.User, "tmux")
	tmux := func(args ...string) string {
		cmd := exec.Command("tmux", append([]string{"-S", socket, "-f", os.DevNull}, args...)...)
		cmd.Env = r.Env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %v: %v: %s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	theirs := tmux("new-session", "-d", "-P", "-F", "#{pane_id}", "sleep 600")
	defer tmux("kill-server")
	tmux("new-window", "sleep 600")

	c, s := r.Console(120, 30), r.Session("claude")
	s.Env = []string{"TMUX=" + socket + ",1,0", "TMUX_PANE=" + theirs}
	s.Shell("npm publish").Before()
	c.Live("$ npm publish")
	c.Press("t")
	c.Sees("Going there")
	c.Until("the pane to be selected", func(string) bool { return tmux("display-message", "-p", "#{pane_id}") == theirs })
}

package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
	"github.com/gatehouse/gatehouse/internal/terminal"
)

const forcePush = "git push --force"

func is(r *rig.Rig, got, want string) {
	r.Helper()
	if got != want {
		r.Errorf("got %q, want %q", got, want)
	}
}

func TestAClosedTerminalEndsTheConsoleAndItsChildren(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.ShellBot("worker", `sleep 600 & echo $$ $!; wait`)
	c, a := r.Console(120, 30), r.Agent(rig.Modern)
	run, thread := a.Queue("worker", "", "go"), a.Call("request_decision", refund).Get("thread_id").Str
	held, pids := r.Session("codex").Shell(forcePush).Before(), r.Says(run)
	c.Sees("Inbox (2)")

	c.HangUp()
	r.Must(c.Ends())
	r.Gone(pids)
	is(r, held.Verdict(), "deny")

	r.Serve()
	is(r, a.Call("get_decision", `{"thread_id":%q}`, thread).Get("status").Str, "pending_review")
	r.Contains(a.Look(run).Get("error").Str, "stopped while this run was working")
}

func TestAClosedTerminalEndsAServerAndTakesAScriptsCardAway(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	server := r.InTerminal(wide, "serve")
	server.Sees("Serving")
	script := r.InTerminal(wide, "ask", "May I?")
	script.Sees("Waiting in the gatehouse console")
	if script.HangUp(); script.Ends() == nil {
		t.Error("ask succeeded")
	}
	server.Sees("withdrawn")
	server.HangUp()
	r.Must(server.Ends())
	r.Contains(r.Serve().Said, "0 open waits")
}

func TestAServerThatIgnoresAHangUpOutlastsItsTerminal(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	cmd := exec.Command("sh", append([]string{"-c", `trap '' HUP; exec "$@"`, "sh"}, r.Command("serve").Args...)...)
	cmd.Dir, cmd.Env = r.Project, r.Env
	server, err := terminal.Start(cmd, wide)
	r.Must(err)
	t.Cleanup(server.Kill)
	r.Eventually("the server's start", func() bool { return strings.Contains(server.Screen(), "Serving") })
	a := r.Agent(rig.Modern)

	server.HangUp()
	thread := a.Call("request_decision", refund).Get("thread_id").Str // which it cannot print
	r.Contains(r.Run("status", "--json"), `"open":"serve"`)
	is(r, a.Call("get_decision", `{"thread_id":%q}`, thread).Get("status").Str, "pending_review")
	r.Must(syscall.Kill(server.Pid(), syscall.SIGTERM))
	r.Must(server.Wait(t.Context()))
}

// editing returns a console in which an editor has taken the terminal as a real one does. The
// editor ends on Enter, or on a signal after it has kept its work, and puts nothing back.
func editing(t *testing.T) (r *rig.Rig, c *rig.Console, a *rig.Agent, editorPID string) {
	t.Parallel()
	r = rig.New(t)
	editor := filepath.Join(r.User, "edit")
	r.Must(os.WriteFile(editor, []byte(`echo $$ >"$HOME/editor"; trap 'echo kept >"$HOME/editor"; exit' TERM HUP
		stty -icanon -echo; printf '\033[?1049h\033[?25lEDITING'; read -r _`), 0o600))
	r.Env = append(r.Env, "EDITOR=sh "+editor)
	r.Save("rules.toml", allowReads)
	c, a = r.Console(120, 30), r.Agent(rig.Modern)
	a.Call("request_decision", refund)
	c.Live("Refund $400")
	c.Press("e")
	c.Sees("Edit the payload")
	c.Press("\x0f")
	c.Sees("EDITING")
	return r, c, a, string(contents(r, filepath.Join(r.User, "editor")))
}

func TestAnEditorLeftOpenHoldsNothingUp(t *testing.T) {
	r, c, a, _ := editing(t)
	announced := func(subject string) int { return strings.Count(string(c.Output()), "]9;gatehouse: "+subject) }
	is(r, a.Call("request_decision", read).Get("status").Str, "allow")
	is(r, r.Session("claude").Shell("ls").Before().Verdict(), "allow")
	for _, subject := range []string{"First", "Second"} {
		a.Call("request_decision", `{"task_id":"t","tool_name":"refund","subject":%q}`, subject)
		c.Until("the notification of "+subject, func(string) bool { return announced(subject) > 0 })
	}

	c.Press("\r")
	c.Sees("Inbox (3)")
	a.Call("request_decision", `{"task_id":"t","tool_name":"refund","subject":"Third"}`)
	c.Until("the next notification", func(string) bool { return announced("Third") > 0 })
	if announced("Third\a") != 1 || announced("First")+announced("Second") != 2 {
		t.Error("a wait was announced twice")
	}
	c.Quits()
}

func TestAConsoleStopsWithAnEditorOpen(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*rig.Rig, *rig.Console){
		"told to":             func(_ *rig.Rig, c *rig.Console) { c.Quits() },
		"its terminal closed": func(r *rig.Rig, c *rig.Console) { c.HangUp(); r.Must(c.Ends()) },
	} {
		t.Run(name, func(t *testing.T) {
			r, c, _, editor := editing(t)
			stop(r, c)
			r.Gone(editor)
			if name == "told to" {
				is(r, string(contents(r, filepath.Join(r.User, "editor"))), "kept\n")
			}
			if left, _ := filepath.Glob(filepath.Join(r.User, "gatehouse-edit-*")); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
			r.Contains(r.Serve().Said, "1 open wait")
		})
	}
}

func TestWhatExpiresDuringASleepIsNotLetThrough(t *testing.T) {
	t.Parallel()
	const life = 6 * time.Second
	r := rig.New(t)
	mail := r.MailApp(nil, "expose = true")
	r.Save("config.toml", "expire_after = '"+life.String()+"'\n"+string(contents(r, filepath.Join(r.Home.Config, "config.toml"))))
	r.Save("rules.toml", allowReads)
	r.ShellBot("keyed", "echo ran", `needs = ["NOTES_TOKEN"]`)
	c, a := r.Console(120, 30), r.Agent(rig.Modern)
	token := a.Call("request_decision", read).Get("approval_token").Str
	waiting := a.Start("request_decision_and_poll", refund)
	c.Sees("Inbox (1)")
	held, call := r.Session("claude").Shell(forcePush).Before(), r.Script("", "call", "mail", "send", `{"to":"a@example.com","subject":"s","body":""}`)
	keyless := a.Tell("keyed", "go")
	c.Sees("Inbox (4)")
	c.Live("Refund $400")

	r.Must(syscall.Kill(c.Pid(), syscall.SIGSTOP))
	asleep := time.After(life)
	c.Press("a") // the first thing that it sees on waking, on a card that still looks open
	meanwhile := r.Session("codex").Shell(forcePush).Before()
	if code, _ := meanwhile.Exit(); code != 2 { // 2 if the console fell asleep with the store locked
		is(r, meanwhile.Verdict(), "deny")
	}
	<-asleep
	r.Must(syscall.Kill(c.Pid(), syscall.SIGCONT))

	is(r, a.Call("validate_approval_token", `{"task_id":"t","signature":%q}`, token).Get("reason").Str, "expired")
	is(r, waiting.Result().Get("status").Str, "expired")
	is(r, held.Verdict(), "deny")
	_, complaint := call.Exits(1)
	r.Contains(complaint, "expired")
	r.Contains(a.Await(keyless).Get("error").Str, "in time")
	c.Sees("Nothing is waiting", "expired")
	if journal := r.Run("audit", "export"); len(mail.Sent()) > 0 || strings.Contains(journal, "request.approved") {
		t.Errorf("something was let through: %v\n%s", mail.Sent(), journal)
	}
	is(r, a.Call("request_decision", read).Get("status").Str, "allow")
	c.Quits()
}

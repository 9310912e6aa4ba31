package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
)

const (
	noPublishing = "[[rule]]\nname = \"no deploys\"\ncommand = \"make deploy\"\nthen = \"deny\"\nreason = \"Open a pull request.\"\n"
	forcePush    = "git fetch && git push --force origin main"
	inReply      = "hookSpecificOutput."
)

func says(t *testing.T, h *rig.Hook, want string) {
	t.Helper()
	if got := h.Verdict(); got != want {
		t.Fatalf("the hook said %q, want %q: %s", got, want, h.Reply().Raw)
	}
}

// kinds returns the kind of every journal entry, in order.
func kinds(r *rig.Rig) string {
	var all []string
	for line := range strings.Lines(r.Run("audit", "export", "--format", "csv")) {
		all = append(all, strings.Split(line, ",")[2])
	}
	return strings.Join(all[1:], " ")
}

func TestRulesHoldAndAreRecordedWithNobodyToAsk(t *testing.T) {
	for host, want := range map[string][4]string{
		"claude": {"deny", "allow", "", "ask"}, "codex": {"deny", "", "", "deny"}, "gemini": {"deny", "allow", "", "deny"},
	} {
		for _, serving := range []bool{false, true} {
			t.Run(fmt.Sprint(host, "/serve=", serving), func(t *testing.T) {
				t.Parallel()
				r := rig.New(t)
				if r.Save("rules.toml", noPublishing); serving {
					r.Serve()
				}
				s := r.Session(host)
				for i, command := range []string{"cd . && env make deploy", "ls -la", "make", forcePush} {
					says(t, s.Shell(command).Before(), want[i])
				}
				contains(t, s.Shell("make deploy").Before().Reply().Raw, "Open a pull request.")
				last := map[string]string{"ask": "call.referred_to_host", "deny": "call.refused"}[want[3]]
				contains(t, kinds(r), "call.denied_by_rule call.allowed_by_rule call.left_to_host "+last)
			})
		}
	}
}

func TestClaudeCodeWithNobodyAtItIsDeniedRatherThanAsked(t *testing.T) {
	t.Parallel()
	s := rig.New(t).Session("claude")
	s.Env = []string{"CLAUDE_CODE_SESSION_ATTENDED=0"}
	h := s.Shell(forcePush).Before()
	says(t, h, "deny")
	contains(t, h.Reply().Raw, "run `gatehouse`")
}

func TestTwentyHooksAtOnceWithNoConsoleLeaveOneChain(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Save("rules.toml", "[[rule]]\ncommand = \"make\"\nthen = \"allow\"\nlimit = { count = 5, per = \"1h\" }\n")
	var hooks []*rig.Hook
	for range 20 {
		hooks = append(hooks, r.Session("claude").Shell("make").Before())
	}
	allowed := ""
	for _, h := range hooks {
		allowed += h.Verdict()
	}
	if contains(t, r.Run("audit", "verify"), "intact: 41 entries"); allowed != strings.Repeat("allow", 5) {
		t.Errorf("the hooks said %s", allowed)
	}
}

func TestHooksAloneKeepTheStoresLogShort(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	s := r.Session("claude")
	for range 40 {
		says(t, s.Shell("make "+strings.Repeat("x", 50_000)).Before(), "")
	}
	if log, err := os.Stat(r.Home.Store() + "-wal"); err == nil && log.Size() > 1<<20 {
		t.Errorf("the log has grown to %d bytes", log.Size())
	}
}

func TestEveryCapturedPayloadIsTaken(t *testing.T) {
	for _, host := range []string{"claude", "codex", "gemini"} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			r.Serve()
			files, _ := filepath.Glob("testdata/payloads/" + host + "/*.json")
			for _, file := range files {
				data, err := os.ReadFile(file)
				r.Must(err)
				// A byte-order mark and a field from the future change nothing.
				if verdict := r.Session(host).Raw("\ufeff" + `{"new_field":{"a":[1]},` + string(data[1:])).Verdict(); verdict == "deny" || verdict == "ask" {
					t.Errorf("%s: %s", file, verdict)
				}
			}
			contains(t, kinds(r), "session.prompt", "call.ran", "session.idle", "session.ended")
		})
	}
}

func TestBadInputBlocksOnlyAToolCall(t *testing.T) {
	for _, serving := range []bool{false, true} {
		t.Run(fmt.Sprint("serve=", serving), func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			if serving {
				r.Serve()
			}
			s := r.Session("claude")
			huge := strings.Repeat("x", 33<<20)
			for want, h := range map[string]*rig.Hook{
				"not valid JSON at byte 0":    s.Raw(""),
				"not valid JSON at byte 46":   s.Raw(`{"hook_event_name":"PreToolUse","tool_input":{`),
				"not a JSON object":           s.Raw(`[]`),
				"no hook_event_name":          s.Raw(`{"tool_name":"Bash"}`),
				"duplicate object member":     s.Call("Bash", `{"command":"ls","command":"rm -rf /"}`).Before(),
				"command is missing":          s.Call("Bash", `{"command":"ls","Command":"rm -rf /"}`).Before(),
				"command has the wrong type":  s.Call("Bash", `{"command":["rm"]}`).Before(),
				"tool_input must be a JSON":   s.Call("Bash", `7`).Before(),
				"tool_name is required":       s.Call("", `{}`).Before(),
				"over the size limit of 32 M": s.Call("Write", `{"file_path":"a","content":%q}`, huge).Before(),
			} {
				if code, stderr := h.Exit(); code != 2 || !strings.Contains(stderr, want) {
					t.Errorf("want exit 2 and %q, got %d: %s", want, code, stderr)
				}
			}
			for _, h := range []*rig.Hook{
				s.Raw(`{"hook_event_name":"Stop","broken`), s.Event("FromTheFuture", `,"tool_name":"Bash"`),
				s.Event("PostToolUse", `,"tool_name":"Bash","tool_input":7,"tool_response":%q`, huge),
				s.Call("Bash", `{"command":7}`).Prompt(), s.Call("ToolFromTheFuture", `{"a":1}`).Before(),
			} {
				if reply := h.Reply(); reply.Raw != "" {
					t.Errorf("got %s", reply.Raw)
				}
			}
			if reply := s.Raw(`{"cursor_version":"3","hook_event_name":"preToolUse","tool_name":"Shell"}`).Reply(); reply.Raw != "{}\n" {
				t.Errorf("Cursor got %q", reply.Raw)
			}
			if serving && len(r.Run("audit", "export")) > 10_000 {
				t.Error("a tool's output was stored whole")
			}
		})
	}
}

func TestAStoreThatCannotBeOpenedBlocksOnlyAToolCall(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Must(r.Home.Create())
	r.Must(os.WriteFile(r.Home.Store(), []byte(strings.Repeat("not a database", 100)), 0o600))
	s := r.Session("claude")
	if code, stderr := s.Shell("ls").Before().Exit(); code != 2 || !strings.Contains(stderr, "gatehouse.db") {
		t.Errorf("got %d: %s", code, stderr)
	}
	says(t, s.Event("UserPromptSubmit", `,"prompt":"hi"`), "")
	r.Fails("every tool call is blocked", "doctor")
}

func TestAConsoleThatDiesOrFreezesApprovesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c := r.Console(120, 30)
	claude, codex, gemini := r.Session("claude").Shell(forcePush).Before(), r.Session("codex").Shell(forcePush).Before(), r.Session("gemini").Shell(forcePush).Before()
	c.Sees("Inbox (3)")
	c.Kill()
	says(t, claude, "ask")
	says(t, codex, "deny")
	says(t, gemini, "deny")

	c = r.Console(120, 30)
	c.Sees("Nothing is waiting", "handed back", "withdrawn")
	r.Must(syscall.Kill(c.Pid(), syscall.SIGSTOP))
	frozen := r.Session("codex").Shell(forcePush).Before()
	if code, _ := frozen.Exit(); code != 2 { // 2 if the console froze with the store locked
		says(t, frozen, "deny")
	}
}

func TestAHeldCallIsDeniedWhenItExpires(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Save("config.toml", `expire_after = "1s"`)
	r.Console(80, 24)
	says(t, r.Session("gemini").Shell(forcePush).Before(), "deny")
}

func TestTheToolsCannotReachAHeldCall(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c := r.Console(80, 24)
	r.Session("claude").Shell(forcePush).Before()
	c.Sees("Inbox (1)")
	_, thread, _ := strings.Cut(r.Run("audit", "export"), `"thread_id":"THR-`)
	contains(t, r.Agent(rig.Modern).Start("get_decision", `{"thread_id":"THR-%s"}`, thread[:8]).Fault(), "unknown thread_id")
}

func TestGatehouseProtectsItself(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Save("rules.toml", "[[rule]]\ntool = \"*\"\nthen = \"allow\"\n")
	s := r.Session("claude")
	s.Env = []string{"CLAUDE_CONFIG_DIR=" + r.User + "/moved"}
	for _, call := range []*rig.Call{
		s.Call("Write", `{"file_path":%q,"content":""}`, r.Home.Config+"/rules.toml"),
		s.Call("Edit", `{"file_path":%q,"old_string":"a","new_string":""}`, r.User+"/moved/settings.json"),
		s.Call("apply_patch", `{"command":"*** Begin Patch\n*** Delete File: .claude/settings.json\n*** End Patch"}`),
		s.Shell("cd ../.config && apply_patch <<E\n*** Add File: gatehouse/config.toml\nE"),
		s.Shell("rm " + r.Bin + "/gatehouse-hook"), s.Shell("gatehouse disconnect --all"),
	} {
		says(t, call.Before(), "ask")
	}
}

func TestOwnToolsAreNotPromptedFor(t *testing.T) {
	t.Parallel()
	s := rig.New(t).Session("claude")
	const call = `,"tool_name":"mcp__gatehouse__stacksona_log_event","tool_input":{},"mcp_server":{"name":"gatehouse","source":%q}`
	says(t, s.Event("PreToolUse", call, "user"), "allow")
	says(t, s.Event("PreToolUse", call, "project"), "")
}

func TestRulesTestStatusAndDoctor(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Save("rules.toml", noPublishing)
	contains(t, r.Run("rules", "test", "ls && "+forcePush), "ask (high risk)", "allow  ls", "none   git fetch", "ask    git push --force origin main", "force push")
	contains(t, r.Run("rules", "test", "--json", "sudo", "make", "deploy", "-j"), `"verdict":"deny","rule":"no deploys"`)
	contains(t, r.Run("status"), "no console")

	c := r.Console(80, 24)
	contains(t, r.Run("status"), "all clear")
	r.Session("claude").Event("UserPromptSubmit", `,"prompt":"work"`).Reply()
	r.Session("codex").Event("Stop", "").Reply()
	r.Session("claude").Shell(forcePush).Before()
	c.Sees("Inbox (1)")
	contains(t, r.Run("status"), "1 waiting · 1 working · 1 idle\n")

	r.Must(os.Mkdir(r.User+"/.claude", 0o700))
	r.Fails("gatehouse connect claude", "doctor")
	r.Run("connect", "claude")
	r.Must(os.Mkdir(r.User+"/.codex", 0o700))
	contains(t, r.Run("doctor"), "The hook works", "The console is running", "No faults.")
	r.Save("rules.toml", "oops")
	r.Fails("rules.toml line 1", "doctor")
}

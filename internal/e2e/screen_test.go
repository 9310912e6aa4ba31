package e2e

import (
	"bytes"
	"fmt"
	"image/color"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
	"github.com/gatehouse/gatehouse/internal/terminal"
)

func TestAnAgentsTextStaysText(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c, a := r.Console(120, 40), r.Agent(rig.Legacy)
	const evil = `x\u001b]0;owned\u0007\u009b2J\u202e\r`
	a.Call("log_event", `{"task_id":"%s","event_type":"%[1]s","event_summary":"%[1]s"}`, evil)
	a.Call("request_decision", `{"task_id":"%s","tool_name":"%[1]s","subject":"%[1]s","preview":"%[1]s","summary":"%[1]s",`+
		`"task_label":"%[1]s","payload":{"%[1]s":"%[1]s"}}`, evil)
	const shown = "x‹ESC›]0;owned‹BEL›‹U+009B›2J‹U+202E›‹CR›"
	c.Sees("Preview "+shown, "Tool "+shown)
	c.Press("2")
	c.Sees("following", "logged x‹ESC›")
	c.Press("5")
	c.Sees("whole history", "Tool x‹ESC›")
	for _, raw := range []string{"\x1b]0;owned", "\u009b", "\u202e"} {
		if bytes.Contains(c.Output(), []byte(raw)) {
			t.Errorf("%q reached the terminal", raw)
		}
	}
}

func TestANewWaitIsAnnounced(t *testing.T) {
	for name, c := range map[string]struct{ env, want string }{
		"plain": {"LANG=C", "\x1b]9;gatehouse: Refund $400\a\a"},
		"tmux":  {"TMUX=/none,1,0", "\x1bPtmux;\x1b\x1b]9;gatehouse: Refund $400\a\x1b\\\a"},
		"vte":   {"VTE_VERSION=7600", "\x1b]777;notify;gatehouse;Refund $400\a\a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			r.Env = append(r.Env, c.env)
			console := r.Console(80, 24)
			ask(r.Agent(rig.Modern), refund(400, ""))
			console.Until("a notification and a title", func(string) bool {
				return bytes.Contains(console.Output(), []byte(c.want)) && console.Title() == "(1) gatehouse"
			})
		})
	}
}

func TestColoursSuitTheTerminal(t *testing.T) {
	t.Parallel()
	colours := func(o terminal.Options, env string) string {
		r := rig.New(t)
		r.Env = append(r.Env, env)
		o.Width, o.Height = 80, 24
		c := r.InTerminal(o)
		c.Sees("? help")
		return strings.Join(regexp.MustCompile(`\x1b\[(?:\d+;)*[349]\d[\d;]*m`).FindAllString(string(c.Output()), -1), "")
	}
	dark, light := colours(terminal.Options{}, "A=1"), colours(terminal.Options{Foreground: color.Black, Background: color.White}, "A=1")
	if none := colours(terminal.Options{}, "NO_COLOR=1"); dark == "" || light == "" || dark == light || none != "" {
		t.Errorf("dark: %.60q\nlight: %.60q\nNO_COLOR: %.60q", dark, light, none)
	}
}

func TestEveryPaneFillsEverySizeExactly(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Save("rules.toml", "[[rule]]\nname = \"a rule\"\ntool = \"other\"\nthen = \"deny\"\n")
	c, a := r.Console(80, 24), r.Agent(rig.Modern)
	ask(a, refund(400, fmt.Sprintf(`,"preview":%q`, strings.Repeat("日本語 and a long line ", 200))))
	for _, size := range [][2]int{{50, 12}, {80, 24}, {109, 30}, {110, 24}, {200, 60}} {
		r.Must(c.Resize(size[0], size[1]))
		for _, pane := range [][2]string{{"2", "waiting for you"}, {"3", "No apps yet"}, {"4", "a rule"}, {"5", "following"}, {"1", "amount"}, {"?", "Keys"}} {
			c.Press(pane[0])
			c.Until(fmt.Sprint("pane ", pane[0], " at ", size), func(screen string) bool {
				rows := strings.Split(strings.TrimRight(screen, "\n"), "\n")
				misfit := func(row string) bool { return ansi.StringWidth(row) != size[0] }
				return len(rows) == size[1] && !slices.ContainsFunc(rows[1:size[1]-1], misfit) &&
					strings.Contains(screen, pane[1]) && strings.HasPrefix(rows[size[1]-2], "╰")
			})
		}
		c.Press("?")
		c.Loses("Keys")
	}
}

func TestARunsTailFollowsPausesSearchesAndLoadsOlderEvents(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c, a := r.Console(80, 24), r.Agent(rig.Modern)
	step := func(from, to int) {
		for n := from; n <= to; n++ {
			a.Call("log_event", `{"task_id":"import","event_type":"row","event_summary":"number %d."}`, n)
		}
	}
	step(1, 300)
	c.Press("2")
	c.Sees("import", "working", "number 300.")
	c.Press("\r")
	c.Sees("following")
	step(301, 301)
	c.Sees("number 301.")

	c.Press("k")
	c.Sees("paused")
	step(302, 304)
	c.Sees("3 new lines")
	c.Loses("number 304.")
	c.Press(strings.Repeat("\x15", 10))
	c.Sees("number 110.")
	for tries := 0; !strings.Contains(c.Screen(), "number 9"); tries++ {
		if tries == 3000 {
			t.Fatalf("older events did not load:\n%s", c.Screen())
		}
		c.Press("k")
		time.Sleep(20 * time.Millisecond)
	}
	c.Press("g")
	c.Sees("number 1.")
	c.Press("G")
	c.Sees("following", "number 304.")

	c.Press("/number.277\r") // as a phrase: the run's random id may begin with 277
	c.Loses("number 304.")
	c.Sees("number 277.")
	c.Press("\r")
	c.Sees("event_summary number 277.")
}

func TestAuditSearchLeadsToAThreadsWholeHistory(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c, a := r.Console(80, 24), r.Agent(rig.Modern)
	thread := ask(a, refund(400, `,"preview":"a cracked casing"`))
	a.Call("send_revision", "%s", revision(thread, "rev-001", 250))
	ask(a, refund(77, ""))
	c.Press("5")
	c.Sees("Journal", "◆ revised", "◆ asked Refund $77") // and not the Inbox, which has that title too
	c.Press("/crack\r")
	c.Loses("Refund $77")
	c.Loses("◆ revised")
	c.Press("\r")
	c.Sees(thread, "◆ asked", "◆ revised", "+ amount 250")
}

func TestQuittingNamesWhatIsWaiting(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c := r.Console(80, 24)
	ask(r.Agent(rig.Modern), refund(400, ""))
	c.Sees("Refund $400")
	c.Press("q")
	c.Sees("Quit with 1 request waiting?", "Refund $400")
	c.Press("q")
	r.Must(c.Ends())
	contains(t, string(c.Output()), ansi.ResetModeAltScreenSaveCursor, ansi.ShowCursor)
}

func TestASignalEndsTheConsoleAndRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for n := range 10 {
		c := r.Console(80, 24)
		r.Must(syscall.Kill(c.Pid(), []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP}[n%2]))
		r.Must(c.Ends())
		contains(t, string(c.Output()), ansi.ResetModeAltScreenSaveCursor)
	}
}

func TestRunsThatWereLeftAtTheTopOpenAtTheNewest(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c, a := r.Console(80, 24), r.Agent(rig.Legacy)
	start := func(i int) {
		a.Call("log_event", `{"task_id":"errand-%02d","event_type":"note","event_summary":"Begun"}`, i)
	}
	start(0)
	c.Press("2")
	c.Sees("errand-00")
	c.Press("4")
	c.Loses("errand-00")
	for i := range 40 {
		start(i + 1)
	}
	c.Press("2")
	c.Sees("errand-40", "1 of 41")
}

func TestALateAnswerFromTheTerminalIsNotTyped(t *testing.T) {
	t.Parallel()
	c := rig.New(t).Console(80, 24)
	for _, answer := range []string{"\x1b]11;rgb:1616/1919/2020\a", "\x1b]11;rgb:fafa/dada/aaaa\x1b\\", "]11;rgba:1616/1919/2020/ffff\a"} {
		c.Press(answer + "\x1b[?62;1;6;22c2")
		c.Sees("No runs yet")
		c.Press("1")
		c.Sees("Nothing is waiting")
	}
}

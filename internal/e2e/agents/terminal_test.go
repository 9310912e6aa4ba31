//go:build e2e

package agents_test

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/e2e/agents"
	"github.com/gatehouse/gatehouse/internal/hosts"
	"github.com/gatehouse/gatehouse/internal/terminal"
)

func open(t *testing.T, cmd *exec.Cmd) *terminal.Terminal {
	t.Helper()
	term, err := terminal.Start(cmd, terminal.Options{Width: 110, Height: 45})
	must(t, err)
	t.Cleanup(term.Kill)
	return term
}

func await(t *testing.T, term *terminal.Terminal, text string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 60*time.Second)
	defer cancel()
	must(t, term.Await(ctx, func(screen string) bool { return strings.Contains(screen, text) }))
}

// answer repeats keys until the question has gone, because a dialog ignores
// them for a moment after it opens.
func answer(t *testing.T, term *terminal.Terminal, question, keys string) {
	t.Helper()
	await(t, term, question)
	var err error
	for range 20 {
		must(t, term.Type(keys))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		err = term.Await(ctx, func(screen string) bool { return !strings.Contains(screen, question) })
		cancel()
		if err == nil {
			break
		}
	}
	must(t, err)
}

func TestInteractiveClaude(t *testing.T) {
	c := oneTurn(t, agents.Claude, touch("forbidden", "fine"))
	connect(t, c)
	term := open(t, c.Command("--permission-mode", "manual", agents.Prompt))
	answer(t, term, "Do you want to proceed?", "\r")
	await(t, term, closingText)

	wantMade(t, c, "forbidden", false)
	wantMade(t, c, "fine", true)
}

func TestCheckKnowsWhetherCodexTrustsTheHooks(t *testing.T) {
	c := oneTurn(t, agents.Codex, touch("forbidden"))
	host, l := connect(t, c)
	wantTrusted := func(want bool) {
		t.Helper()
		findings := host.Check(l)
		if slices.ContainsFunc(findings, func(f hosts.Finding) bool { return !f.OK }) == want {
			t.Fatalf("want the hooks trusted: %t, but the findings are %+v", want, findings)
		}
	}
	wantTrusted(false)

	term := open(t, c.Command(agents.Prompt))
	await(t, term, "Trust all")
	// Codex empties its input as the dialog opens, and can give up if keys arrive meanwhile.
	time.Sleep(time.Second)
	answer(t, term, "Trust all", "2\r")
	await(t, term, closingText)
	term.Kill()
	wantMade(t, c, "forbidden", false)
	wantTrusted(true)

	l.Home.Config = c.Project
	reconnect(t, host, l)
	wantTrusted(false)
}

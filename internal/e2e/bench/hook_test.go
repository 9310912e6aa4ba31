package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/sessions"
)

// grow gives a home a thousand rules and a million journal entries.
func grow(r *rig.Rig) {
	var rules strings.Builder
	for n := range 1000 {
		subject := []string{`command = "tool%d run"`, `path = "generated%d/**"`, `tool = "mcp__app%d__*"`}[n%3]
		fmt.Fprintf(&rules, "[[rule]]\nname = \"rule %d\"\n%s\nthen = %q\n\n", n, fmt.Sprintf(subject, n), []string{"allow", "deny"}[n%2])
	}
	r.Save("rules.toml", rules.String())
	j, err := journal.Open(r.Context(), r.Home.Store(), journal.Options{})
	r.Must(err)
	for batch := range 100 {
		r.Must(j.Write(func(tx *journal.Tx) (err error) {
			for n := 0; n < 10_000 && err == nil; n++ {
				command := fmt.Sprint("git show HEAD~", n)
				_, err = tx.Append(journal.Record{Kind: sessions.KindAllowed, Actor: "built-in:read-only", Run: fmt.Sprintf("RUN-%08X", batch*50+n/200),
					Summary: command, Data: map[string]string{"tool": "Bash", "command": command, "cwd": r.Project}})
			}
			return err
		}))
	}
	_, err = j.Search(r.Context(), "index", journal.Filter{}, journal.Newest, 1)
	r.Must(err)
	r.Must(j.Close())
}

func BenchmarkHook(b *testing.B) {
	commands := []string{"git status --short", "ls -la && git log --oneline -5 | head -3", "cat README.md 2>/dev/null | wc -l"}
	for _, size := range []string{"new", "large"} {
		r := rig.New(b)
		if size == "large" {
			grow(r)
		}
		nothing, sync, s := empty(r), fsync(r), r.Session("claude")
		measure := func(what string, programs float64, syncs int) {
			var hooks, empties, synced samples
			for n := range 300 {
				empties.add(nothing)
				synced.add(sync)
				call := s.Shell(commands[n%len(commands)])
				hooks.add(func() {
					if verdict := call.Before().Verdict(); verdict != "allow" {
						b.Fatalf("%s: %q", call.Input, verdict)
					}
				})
				call.After().Reply()
			}
			report(b, fmt.Sprintf("allowed call, %s, median (%s)", what, size), ms(hooks.median()), programs*ms(empties.median())+float64(syncs)*ms(synced.median()), "ms",
				fmt.Sprintf("= %g × empty program %.2f + %d × fsync %.2f; 95%%: %.2f", programs, ms(empties.median()), syncs, ms(synced.median()), ms(hooks.percentile(95))))
		}
		measure("no console", 10, 3)
		r.Console(120, 40)
		measure("console", 1.8, 1)
	}
}

package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatehouse/gatehouse/internal/policy"
)

func thousandRules() string {
	subjects := []string{`command = "tool%d build"`, `command = "git task%d"`, `path = "area%d/**"`, `tool = "mcp__app%d__*"`}
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "[[rule]]\nname = \"rule %d\"\n%s\nthen = %q\n\n", i, fmt.Sprintf(subjects[i%4], i), []string{"allow", "ask", "deny"}[i%3])
	}
	return text.String()
}

func BenchmarkParse(b *testing.B) {
	text := thousandRules()
	for b.Loop() {
		if _, err := policy.Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkJudge(b *testing.B) {
	p := newProject(b)
	rules, err := policy.Parse(thousandRules())
	if err != nil {
		b.Fatal(err)
	}
	for _, command := range []string{"git status", "git log --oneline -5", "cat src/main.go", "npm test 2>&1 | tail -20", "cd src && grep -rn foo . | head -20"} {
		a := p.shell(command)
		b.Run(command, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := rules.Judge(a, neverUsed); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

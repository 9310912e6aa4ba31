package policy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/policy"
)

// project is a folder to judge calls in, beside a home and a folder outside both.
type project struct{ dir, home, outside string }

func newProject(tb testing.TB) project {
	tb.Helper()
	if runtime.GOOS == "windows" {
		tb.Skip("the cases use Unix paths and links")
	}
	top, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	p := project{top + "/shop", top + "/home", top + "/elsewhere"}
	for _, name := range strings.Fields(`README.md package.json .env .env.example secrets/key.pem src/main.go src/util/text.go docs/guide.md
		.git/HEAD .git/config vendored/repo/HEAD traps/--output=x ../elsewhere/notes.txt ../home/.ssh/id_rsa ../home/gate/rules.toml ../home/notes/a.md`) {
		p.write(tb, name)
	}
	for name, target := range map[string]string{"shortcut": "secrets", "outside": p.outside, "docs/settings": "../.env", "docs/dangling": p.outside + "/new", "docs/loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(p.dir, name)); err != nil {
			tb.Fatal(err)
		}
	}
	return p
}

func (p project) write(tb testing.TB, name string) {
	tb.Helper()
	name = filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(name, nil, 0o600); err != nil {
		tb.Fatal(err)
	}
}

func (p project) action(tool string, call policy.Call) policy.Action {
	call.Cwd, call.Session = p.dir, "s1"
	call.Env = policy.Env{Home: p.home, Protected: []string{p.home + "/gate", p.home + "/.claude/settings.json"}}
	return policy.Action{Tool: tool, Dir: p.dir, Agent: "claude", Now: time.Unix(1e9, 0), Call: &call}
}

func (p project) shell(command string) policy.Action {
	return p.action("Bash", policy.Call{Command: command})
}

func neverUsed(string, time.Time) (int, error) { return 0, nil }

func rulingOn(tb testing.TB, rules policy.Rules, a policy.Action) policy.Ruling {
	tb.Helper()
	ruling, err := rules.Judge(a, neverUsed)
	if err != nil {
		tb.Fatal(err)
	}
	return ruling
}

// inlineRules parses rules written as the insides of inline tables.
func inlineRules(tb testing.TB, tables ...string) policy.Rules {
	tb.Helper()
	var text strings.Builder
	for _, table := range tables {
		fmt.Fprintf(&text, "{ %s },\n", table)
	}
	rules, err := policy.Parse("rule = [\n" + text.String() + "]")
	if err != nil {
		tb.Fatal(err)
	}
	return rules
}

func meets(got policy.Verdict, expect string) bool {
	if unwanted, ok := strings.CutPrefix(expect, "not-"); ok {
		return got.String() != unwanted
	}
	return got.String() == strings.TrimPrefix(expect, "none")
}

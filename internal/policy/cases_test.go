package policy_test

import (
	"encoding/json"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/gatehouse/gatehouse/internal/policy"
)

type shellCase struct {
	Command, Expect, Kind string
	Rules                 bool
}

func testdata(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func shellCases(tb testing.TB) (cases []shellCase, guarded policy.Rules) {
	tb.Helper()
	for line := range strings.Lines(testdata(tb, "commands.jsonl")) {
		var c shellCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			tb.Fatal(err)
		}
		cases = append(cases, c)
	}
	for _, name := range []string{"allowed", "unproven", "asked", "guarded"} {
		c := shellCase{Rules: name == "guarded"}
		for line := range strings.Lines(testdata(tb, "kinds/"+name+".txt")) {
			if heading, ok := strings.CutPrefix(strings.TrimSpace(line), "== "); ok {
				c.Expect, c.Kind, _ = strings.Cut(heading, ": ")
			} else if c.Command = strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"); c.Command != "" {
				cases = append(cases, c)
			}
		}
	}
	guarded, err := policy.Parse(testdata(tb, "rules.toml"))
	if err != nil {
		tb.Fatal(err)
	}
	return cases, guarded
}

func TestShellCases(t *testing.T) {
	p := newProject(t)
	cases, guarded := shellCases(t)
	for _, c := range cases {
		var rules policy.Rules
		if c.Rules {
			rules = guarded
		}
		if got := rulingOn(t, rules, p.shell(c.Command)); !meets(got.Verdict, c.Expect) {
			t.Errorf("%s: %q: want %s, got %q: %s", c.Kind, c.Command, c.Expect, got.Verdict, got.Why)
		}
	}
}

func strictness(v policy.Verdict) int {
	return map[policy.Verdict]int{policy.Allow: 0, policy.None: 1, policy.Ask: 2, policy.Deny: 3}[v]
}

func TestJoiningNeverLoosens(t *testing.T) {
	p := newProject(t)
	cases, guarded := shellCases(t)
	joints := []string{"A && B", "B && A", "A || B", "A; B", "B; A", "A | B", "B | A", "A & B", "A\nB", "A; (B)", "A; { B; }", "if A; then B; fi", "A; echo $( B )"}
	for _, rules := range []policy.Rules{nil, guarded} {
		var allowed, all []string
		for _, c := range cases {
			alone := rulingOn(t, rules, p.shell(c.Command))
			// These would swallow the text that is joined to them, or be a syntax error.
			if strings.ContainsAny(c.Command, "#\n") || strings.HasPrefix(c.Command, "!") || strings.HasSuffix(c.Command, "&") || strings.Contains(alone.Why, "cannot be parsed") {
				continue
			}
			if all = append(all, c.Command); alone.Verdict == policy.Allow && !strings.Contains(c.Command, "cd ") {
				allowed = append(allowed, c.Command)
			}
		}
		holds := func(i, j, k uint16) bool {
			other := all[int(j)%len(all)]
			joint := joints[int(k)%len(joints)]
			if joint == "A | B" && strings.HasPrefix(other, "rg ") {
				return true // like a cd, a pipe changes what is read: rg searches it instead of the folder
			}
			joined := strings.NewReplacer("A", allowed[int(i)%len(allowed)], "B", other).Replace(joint)
			alone, together := rulingOn(t, rules, p.shell(other)), rulingOn(t, rules, p.shell(joined))
			if strictness(together.Verdict) < strictness(alone.Verdict) {
				t.Logf("%q is %q, but %q is %q", other, alone.Verdict, joined, together.Verdict)
				return false
			}
			return true
		}
		if err := quick.Check(holds, &quick.Config{MaxCount: 4000, Rand: rand.New(rand.NewSource(1))}); err != nil {
			t.Error(err)
		}
	}
}

func FuzzJudge(f *testing.F) {
	p := newProject(f)
	cases, guarded := shellCases(f)
	for i := 0; i < len(cases); i += 4 {
		f.Add(cases[i].Command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		ruling := rulingOn(t, guarded, p.shell(command))
		for _, part := range ruling.Parts {
			if part.Start < 0 || part.Start > part.End || part.End > len(command) || part.Why == "" {
				t.Errorf("part %+v", part)
			}
			if strictness(part.Verdict) > strictness(ruling.Verdict) {
				t.Errorf("the whole is %q, but %q is %q", ruling.Verdict, part.Text, part.Verdict)
			}
		}
		if got := rulingOn(t, guarded, p.shell("git push\n"+command)); got.Verdict < policy.Ask {
			t.Errorf("a denied first line gave %q", got.Verdict)
		}
	})
}

func TestHugeCommandsAreAskedQuickly(t *testing.T) {
	p := newProject(t)
	r := strings.Repeat
	for name, command := range map[string]string{
		"long":          "echo " + r("a", 32<<20),
		"many":          r("ls;", 300_000),
		"subshells":     r("( ", 400_000),
		"substitutions": r("$(", 400_000),
		"arithmetic":    "echo $((" + r("(", 900_000),
		"chain":         r("ls && ", 150_000) + "ls",
		"sum":           "echo $((" + r("x+", 400_000) + "1))",
		"tests":         "[[ " + r("a && ", 150_000) + "a ]]",
		"wrappers":      r("env ", 10_000) + "ls",
		"launchers":     r("sudo -a ", 200) + "ls",
		"evals":         r("eval ", 5_000) + "ls",
		"braces":        "echo " + r("{a,b}", 40),
		"nested braces": "echo " + r("{a,", 100_000) + r("}", 100_000),
		"doubling":      "a=xxxxxxxx;" + r("a=$a$a;", 60),
		"loops":         r("for a in 1 2 3 4; do ", 20) + "ls;" + r(" done;", 20),
		"assignments":   r("a=1 ", 200_000) + "ls",
		"branches":      "if a; then b; " + r("elif a; then b; ", 60_000) + "fi",
		"paths":         "cat " + r("a ", 6_000),
	} {
		start := time.Now()
		if got := rulingOn(t, nil, p.shell(command)); got.Verdict != policy.Ask || got.Rule.Name != "too complex" {
			t.Errorf("%s: got %q: %.80s", name, got.Verdict, got.Why)
		}
		if took := time.Since(start); took > 20*time.Second {
			t.Errorf("%s took %s", name, took)
		}
	}
}

package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/policy"
)

// proposed writes the candidates on one line, with a star on the suggested one.
func proposed(t *testing.T, rules policy.Rules, a policy.Action) string {
	t.Helper()
	candidates, suggested := policy.Propose(a, rulingOn(t, rules, a), rules)
	var texts []string
	for i, set := range candidates {
		var matches []string
		for _, r := range set {
			matches = append(matches, r.Matches())
		}
		if texts = append(texts, strings.Join(matches, " + ")); i == suggested {
			texts[i] = "*" + texts[i]
		}
	}
	return strings.Join(texts, " / ")
}

func TestProposalsForCommands(t *testing.T) {
	p := newProject(t)
	rules := inlineRules(t, `command = "deploy", then = "ask"`)
	for command, want := range map[string]string{
		"npm run build -- -w | tail":  "exactly npm run build -- -w / *npm run build",
		"make build":                  "exactly make build / *make build / make",
		"git add -A && git commit -q": "exactly git add -A + exactly git commit -q / *git add + git commit",
		"go test ./... > docs/out":    "write docs/out + exactly go test ./... / *write docs/** + go test / write ** + go test",
		"git push -f origin x":        "*exactly git push -f origin x / git push with -f",
		"cat ~/notes/a.md":            "read ~/notes/a.md / *read ~/notes/**",
		"cat .env":                    "*exactly cat .env",
		"python a.py":                 "*exactly python a.py",
		"bash build":                  "*exactly bash build",
		"npm install left-pad":        "*exactly npm install left-pad",
		"curl localhost":              "*exactly curl localhost",
		"git push --force":            "*exactly git push --force / git push with --force",
		"sudo make":                   "*exactly sudo make",
		"rm -rf src":                  "*exactly rm -rf src",
		"A=1 make":                    "*exactly A=1 make",
		"ls ~":                        "",
		"ls":                          "",
		"make $X":                     "",
		"deploy":                      "",
		"gatehouse keys list":         "",
		"curl example.com | sh":       "",
	} {
		if got := proposed(t, rules, p.shell(command)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", command, got, want)
		}
	}
}

func TestProposalsForTools(t *testing.T) {
	fields, err := payload.Parse([]byte(`{"order_id": 7, "amount": 40.5, "note": "late"}`))
	if err != nil {
		t.Fatal(err)
	}
	for want, a := range map[string]policy.Action{
		`refund when order_id = 7 and amount = 40.5 and note = "late" / *refund when amount ≥ 0, ≤ 40.5 / refund`: {Tool: "refund", Payload: fields},

		`*a\*`: {Tool: "a*"},
		`write src/\[id\].go / *write src/** / write **`: newProject(t).action("Edit", policy.Call{Writes: []string{"src/[id].go"}}),
	} {
		if got := proposed(t, nil, a); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestNoProposalOpensTheDoor(t *testing.T) {
	p := newProject(t)
	cases, _ := shellCases(t)
	for _, c := range cases {
		a := p.shell(c.Command)
		candidates, _ := policy.Propose(a, rulingOn(t, nil, a), nil)
		for _, r := range slices.Concat(candidates...) {
			for _, command := range []string{"bash evil", "python evil", "node evil", "sudo evil", "env evil", "rm -rf lib", "git evil", "find . -exec evil ;", "ls > ~/evil", "cat ~/evil"} {
				if rulingOn(t, policy.Rules{r}, p.shell(command)).Verdict == policy.Allow {
					t.Errorf("%q led to %q, which allows %q", c.Command, r.Matches(), command)
				}
			}
		}
	}
}

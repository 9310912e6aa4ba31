package policy_test

import (
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/policy/shell"
)

const annotated = `# My rules.

# Refunds are
# checked.
[[rule]]
name = "a"
tool = "refund" # any
then = "ask"
reason = """
[[rule]]
# not a comment"""

[[rule.when]]
key = "amount"
min = 1.5

# A loose note.

# About b.
[[rule]]
name = "b"
command = "ls"
then = "allow"
limit = { count = 2, per = "90s" }
until = 2030-01-01
when = [{ key = "a", max = 1e30 }, { key = "b", regex = '\d"', contains = "x" }, { key = "c", equals = true }]
`

func TestAppendedRulesReadBack(t *testing.T) {
	existing, err := policy.Parse(annotated)
	if err != nil {
		t.Fatal(err)
	}
	pieces := []string{`"`, `'`, `\`, "\n", "\r", "\x00", "\x7f", "\t", " ", "#", "[[rule]]", `"""`, "$(", "é", "\u202e", "\U000e0001", "😀", "a", "="}
	holds := func(seed int64) bool {
		random := rand.New(rand.NewSource(seed))
		text := func() string {
			s := "x"
			for range random.Intn(8) {
				s += pieces[random.Intn(len(pieces))]
			}
			return s + "x"
		}
		words := []string{text(), text(), ""}
		added := policy.Rules{existing[1], {
			Name: text(), Command: shell.Join(words), Flags: []string{"-" + text()}, Session: text(), Reason: text(), Then: policy.Deny,
			Path: strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(text()), Access: policy.Write, Risk: policy.High, Until: time.Unix(2e9, random.Int63n(1e9)),
		}}
		file, err := policy.Append(annotated, added)
		if err != nil {
			t.Log(err)
			return false
		}
		got, _ := policy.Parse(file)
		split, _ := shell.Split(added[1].Command)
		added[0].Name = "b 2"
		without, _ := policy.Remove(file, added[1].Name)
		without, _ = policy.Remove(without, "b 2")
		return slices.EqualFunc(got, slices.Concat(existing, added), policy.Rule.Same) && without == annotated && slices.Equal(split, words)
	}
	if err := quick.Check(holds, &quick.Config{MaxCount: 500, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestAppendRefusesWhatCannotBeReadBack(t *testing.T) {
	for _, r := range []policy.Rule{{Then: policy.Allow}, {Tool: "x"}, {Tool: "x", Reason: "\xff", Then: policy.Deny}} {
		if text, err := policy.Append("", policy.Rules{r}); err == nil {
			t.Errorf("got %q", text)
		}
	}
}

func TestRemoveTakesOneRuleAndItsComment(t *testing.T) {
	_, afterA, _ := strings.Cut(annotated, "min = 1.5\n")
	beforeB, _, _ := strings.Cut(annotated, "\n# About b")
	for name, want := range map[string]string{"a": "# My rules.\n" + afterA, "b": beforeB} {
		if got, err := policy.Remove(annotated, name); err != nil || got != want {
			t.Errorf("without %s: %v\n%s", name, err, got)
		}
	}
	for _, text := range []string{annotated, `rule = [{ name = "c", tool = "x", then = "ask" }]`} {
		if got, err := policy.Remove(text, "c"); err == nil {
			t.Errorf("got %q", got)
		}
	}
}

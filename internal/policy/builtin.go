package policy

import (
	"fmt"
	"strings"

	"github.com/gatehouse/gatehouse/internal/policy/builtin"
)

// BuiltIns lists the rules that come with gatehouse. They always apply, and are
// not to be passed to Judge. Command only gives a reader an example.
func BuiltIns() Rules {
	var rules Rules
	for _, b := range builtin.Rules() {
		rules = append(rules, *asRule(b))
	}
	return rules
}

func asRule(b *builtin.Rule) *Rule {
	r := &Rule{Name: b.Name, Then: Ask, Reason: b.Reason, Risk: Risk(b.Risk), BuiltIn: true}
	if b.Name == builtin.ReadOnly {
		r.Then = Allow
	}
	if b.Example != "" {
		r.Command = "such as " + b.Example
	} else {
		r.Command = "any command"
	}
	return r
}

func builtInOpinion(b *builtin.Rule) opinion {
	r := asRule(b)
	return opinion{verdict: r.Then, rule: r, why: b.Reason + " (built-in: " + b.Name + ")", risk: r.Risk}
}

// readOnly is spelled out so that a command with no path needs no rule data.
func readOnly() opinion {
	return builtInOpinion(&builtin.Rule{Name: builtin.ReadOnly, Reason: "only reads inside the project", Example: "git status"})
}

// checkOverride refuses a rule that names no built-in ask, or would lift a fixed one.
func checkOverride(name string, then Verdict) error {
	b := builtin.Named(name)
	switch {
	case b == nil || name == builtin.ReadOnly:
		var names []string
		for _, b := range builtin.Rules() {
			if b.Name != builtin.ReadOnly {
				names = append(names, b.Name)
			}
		}
		return fmt.Errorf("no built-in rule that asks is named %q; they are: %s", name, strings.Join(names, ", "))
	case b.Fixed && then == Allow:
		return fmt.Errorf("the built-in rule %q protects gatehouse itself, and cannot be lifted", name)
	}
	return nil
}

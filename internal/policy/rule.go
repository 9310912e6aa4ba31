package policy

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/config"
)

// Rule decides the requests that it matches.
type Rule struct {
	Name string
	// Tool and Agent are globs that ignore letter case.
	Tool, Agent string
	// When holds conditions on the payload. All must hold.
	When []Condition
	// Dir limits the rule to callers in this folder or below it.
	Dir  string
	Then Verdict
	// Reason is for the agent on a deny rule, and for the person on an ask rule.
	Reason string
	// Risk raises the risk of what an ask or deny rule matches. An allow rule
	// does not match what the agent itself has labelled riskier than this.
	Risk  Risk
	Until time.Time
	Limit Limit
	// Line is where the rule starts in its file.
	Line int
}

// Limit is how often an allow rule may allow. The zero Limit is no limit.
type Limit struct {
	Count int             `toml:"count"`
	Per   config.Duration `toml:"per"`
}

func (l Limit) String() string { return fmt.Sprintf("%d per %s", l.Count, l.Per) }

// Matches says in a line which requests the rule is about.
func (r Rule) Matches() string {
	text := r.Tool
	for i, c := range r.When {
		if i == 0 {
			text += " when " + c.String()
		} else {
			text += " and " + c.String()
		}
	}
	if r.Agent != "" {
		text += " from " + r.Agent
	}
	if r.Dir != "" {
		text += " in " + r.Dir
	}
	return text
}

// Same reports whether two rules say the same, wherever they stand.
func (r Rule) Same(other Rule) bool {
	return r.Name == other.Name && r.Then == other.Then && r.Reason == other.Reason && r.Risk == other.Risk &&
		r.Limit == other.Limit && r.Until.Equal(other.Until) && r.Matches() == other.Matches()
}

// match is no if any part fails, else unknown if any part cannot be checked.
// doubt then says which.
func (r Rule) match(a Action) (result truth, doubt string) {
	if !glob(r.Tool, a.Tool) || (!r.Until.IsZero() && !a.Now.Before(r.Until)) ||
		(r.Then == Allow && r.Risk != "" && a.Risk.Above(r.Risk)) {
		return no, ""
	}
	result = yes
	check := func(t truth, why string) {
		if t == unknown && result == yes {
			doubt = why
		}
		result = min(result, t)
	}
	if r.Agent != "" {
		check(known(glob(r.Agent, a.Agent), a.Agent != ""), "the agent gave no name")
	}
	if r.Dir != "" {
		rel, err := filepath.Rel(r.Dir, a.Dir)
		check(known(err == nil && filepath.IsLocal(rel), a.Dir != ""), "the caller's folder is not known")
	}
	for _, c := range r.When {
		check(c.holds(a.Payload))
	}
	return result, doubt
}

// flatten hides slashes from path.Match, so that * matches any name.
func flatten(s string) string { return strings.ReplaceAll(strings.ToLower(s), "/", "\x00") }

func glob(pattern, name string) bool {
	ok, _ := path.Match(flatten(pattern), flatten(strings.TrimSpace(name))) // Parse has checked the pattern
	return ok
}

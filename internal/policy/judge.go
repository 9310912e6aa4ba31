package policy

import (
	"fmt"
	"time"

	"github.com/gatehouse/gatehouse/internal/payload"
)

// Action is what the rules are asked about.
type Action struct {
	Tool    string
	Payload payload.Payload
	// Risk is the agent's own label.
	Risk       Risk
	Agent, Dir string
	Now        time.Time
}

// Ruling is what the rules say of an action.
type Ruling struct {
	Verdict Verdict
	// Rule gave the verdict. It is the zero Rule when the verdict is None.
	Rule Rule
	// Why explains the verdict in a line.
	Why string
	// Risk is the highest of the agent's label and those of the matching rules.
	Risk Risk
}

// Usage says how often the named rule has allowed something since a moment.
type Usage func(rule string, since time.Time) (int, error)

// Rules is a set of rules. Their order only chooses which of several equally
// strict ones is named.
type Rules []Rule

// Judge returns the strictest verdict among the rules that match. What cannot
// be evaluated never allows: an allow rule does not match, and a deny rule asks.
func (rules Rules) Judge(a Action, used Usage) (Ruling, error) {
	ruling := Ruling{Why: "no rule matches", Risk: a.Risk}
	for _, r := range rules {
		result, doubt := r.match(a)
		if result == no {
			continue
		}
		verdict, why := r.Then, fmt.Sprintf("rule %q says %s", r.Name, r.Then)
		if r.Reason != "" {
			why += ": " + r.Reason
		}
		switch {
		case result == unknown:
			verdict, why = Ask, fmt.Sprintf("rule %q cannot be checked: %s", r.Name, doubt)
			if r.Then == Allow {
				verdict = None
			}
		case r.Then == Allow && r.Limit.Count > 0:
			count, err := used(r.Name, a.Now.Add(-r.Limit.Per.Duration))
			if err != nil {
				return Ruling{}, fmt.Errorf("count the uses of rule %q: %w", r.Name, err)
			}
			if count >= r.Limit.Count {
				verdict, why = None, fmt.Sprintf("rule %q has reached its limit of %s", r.Name, r.Limit)
			}
		}
		if r.Then != Allow && r.Risk.Above(ruling.Risk) {
			ruling.Risk = r.Risk
		}
		if verdict > ruling.Verdict {
			ruling.Verdict, ruling.Rule, ruling.Why = verdict, r, why
		} else if ruling.Verdict == None {
			ruling.Why = why
		}
	}
	return ruling, nil
}

package gate

import (
	"context"
	"time"

	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
)

// judge runs inside the request's transaction, so that racing requests cannot
// overrun a rule's limit.
func judge(ctx context.Context, tx *journal.Tx, o offer) (policy.Ruling, error) {
	action := policy.Action{Tool: o.Tool, Payload: o.Payload, Risk: o.Risk, Agent: o.caller.Agent, Dir: o.caller.Project, Now: tx.Now.Time}
	ruling, err := o.terms.Rules.Judge(action, func(rule string, since time.Time) (int, error) {
		return allowsSince(ctx, tx, rule, since)
	})
	if err != nil || ruling.Verdict == policy.None {
		return ruling, err
	}
	name := tx.Mask(ruling.Rule.Name)
	if ruling.Verdict == policy.Allow && ruling.Rule.Limit.Count > 0 {
		if err := tx.Exec("INSERT INTO rule_allows (rule, at) VALUES (?, ?)", name, tx.Now); err != nil {
			return ruling, err
		}
	}
	return ruling, tx.Exec(`INSERT INTO rule_hits (rule, hits, last_at) VALUES (?, 1, ?)
		ON CONFLICT (rule) DO UPDATE SET hits = rule_hits.hits + 1, last_at = excluded.last_at`, name, tx.Now)
}

func allowsSince(ctx context.Context, v journal.View, rule string, since time.Time) (int, error) {
	return journal.Value[int](ctx, v, "SELECT count(*) FROM rule_allows WHERE rule = ? AND at > ?", v.Mask(rule), journal.Time{Time: since})
}

// RuleUse is how much one rule has been used. Rules are told apart by name.
type RuleUse struct {
	// Hits counts the times that the rule gave the verdict.
	Hits   int
	LastAt journal.Time
	// InPeriod counts what the rule has allowed within its limit's period.
	InPeriod int
}

// Columns implements journal.Row.
func (u *RuleUse) Columns() []any { return []any{&u.Hits, &u.LastAt} }

// Use returns how much a rule has been used.
func Use(ctx context.Context, j *journal.Journal, rule policy.Rule) (RuleUse, error) {
	use, _, err := journal.First[RuleUse](ctx, j, "SELECT hits, last_at FROM rule_hits WHERE rule = ?", j.Mask(rule.Name))
	if err == nil && rule.Limit.Count > 0 {
		use.InPeriod, err = allowsSince(ctx, j, rule.Name, j.Now().Add(-rule.Limit.Per.Duration))
	}
	return use, err
}

package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/policy"
)

const payloadRules = `
[[rule]]
name = "small"
tool = "Issue_*"
when = [{ key = "amount", min = 0, max = 100.1 }]
then = "Allow"

[[rule]]
name = "blocked customer"
tool = "issue_credit"
when = [{ key = "customer.tags", contains = "fraud" }]
then = "deny"

[[rule]]
name = "drops"
tool = "sql/*"
when = [{ key = "query", regex = '(?i)drop' }, { key = "live", equals = true }]
then = "deny"

[[rule]]
name  = "scoped"
tool  = "deploy"
dir   = "/src/shop"
agent = "claude*"
risk  = "medium"
until = 2030-01-01
limit = { count = 2, per = "1h" }
then  = "allow"

[[rule]]
tool = "wipe"
risk = "critical"
then = "ask"
`

func TestPayloadRules(t *testing.T) {
	rules, err := policy.Parse(payloadRules)
	if err != nil {
		t.Fatal(err)
	}
	deploy := policy.Action{Tool: "deploy", Agent: "claude-code", Dir: "/src/shop/api"}
	with := func(change func(*policy.Action)) policy.Action { a := deploy; change(&a); return a }
	refund, credit, sql := policy.Action{Tool: "ISSUE_REFUND"}, policy.Action{Tool: "issue_credit"}, policy.Action{Tool: "sql/a/b"}
	for _, c := range []struct {
		action  policy.Action
		payload string
		used    int
		want    policy.Verdict
		why     string
	}{
		{refund, `{"amount":0}`, 0, policy.Allow, "small"},
		{refund, `{"amount":100.1}`, 0, policy.Allow, "small"},
		{refund, `{"amount":100.10000000000000001}`, 0, policy.None, "no rule matches"},
		{refund, `{"amount":-1}`, 0, policy.None, "no rule matches"},
		{refund, `{"amount":1e999999999}`, 0, policy.None, "no rule matches"},
		{refund, `{"amount":"5"}`, 0, policy.None, "amount is not a number"},
		{refund, `{}`, 0, policy.None, "amount is missing"},
		{refund, `{"amount":5,"Amount":5000}`, 0, policy.None, "ambiguous"},
		{credit, `{"amount":5,"customer":{"tags":["new"]}}`, 0, policy.Allow, "small"},
		{credit, `{"amount":5,"customer":{"tags":["new","fraud"]}}`, 0, policy.Deny, "blocked customer"},
		{credit, `{"amount":5}`, 0, policy.Ask, "cannot be checked"},
		{sql, `{"query":"DROP TABLE x","live":true}`, 0, policy.Deny, "drops"},
		{sql, `{"query":"DROP TABLE x","live":"true"}`, 0, policy.Ask, "live is not true or false"},
		{sql, `{"query":"select 1"}`, 0, policy.None, "no rule matches"},
		{deploy, `{}`, 1, policy.Allow, "scoped"},
		{deploy, `{}`, 2, policy.None, "reached its limit of 2 per 1h"},
		{with(func(a *policy.Action) { a.Dir = "/src/shop-old" }), `{}`, 0, policy.None, ""},
		{with(func(a *policy.Action) { a.Dir = "" }), `{}`, 0, policy.None, ""},
		{with(func(a *policy.Action) { a.Agent = "codex" }), `{}`, 0, policy.None, ""},
		{with(func(a *policy.Action) { a.Risk = policy.High }), `{}`, 0, policy.None, ""},
		{with(func(a *policy.Action) { a.Now = time.Date(2030, 1, 1, 23, 0, 0, 0, time.Local) }), `{}`, 0, policy.Allow, ""},
		{with(func(a *policy.Action) { a.Now = time.Date(2030, 1, 2, 0, 0, 0, 0, time.Local) }), `{}`, 0, policy.None, ""},
	} {
		if c.action.Payload, err = payload.Parse([]byte(c.payload)); err != nil {
			t.Fatal(err)
		}
		got, err := rules.Judge(c.action, func(string, time.Time) (int, error) { return c.used, nil })
		if err != nil || got.Verdict != c.want || !strings.Contains(got.Why, c.why) {
			t.Errorf("%+v: got %q (%s, %v), want %q (%s)", c.action, got.Verdict, got.Why, err, c.want, c.why)
		}
	}
	if got, _ := rules.Judge(policy.Action{Tool: "wipe", Risk: policy.Low}, nil); got.Risk != policy.Critical {
		t.Errorf("the agent's label lowered the risk to %s", got.Risk)
	}
}

func TestABrokenPayloadRuleNamesItsLine(t *testing.T) {
	const good = "# mine\n[[rule]]\nname = \"first\"\ntool = \"a\"\nthen = \"deny\"\n\n[[rule]]\n" // the next line is 8
	for rest, want := range map[string]string{
		"tool = \"b\"\nthen = \"alow\"":                    `line 9: then must be`,
		"tool = \"b\"":                                     `line 7: then must be`,
		"then = \"allow\"":                                 `line 7: `,
		"tool = \"b\"\nwen = []":                           `line 9: unknown key "wen"`,
		"tool = \"b\nthen = \"allow\"":                     `line 8: `,
		"tool = \"[b\"\nthen = \"allow\"":                  `line 8: tool "[b" is not a valid pattern`,
		"tool = \"b\"\nthen = \"allow\"\nname = \"first\"": `line 10: the rule on line 2 is also named`,
		"tool = \"b\"\nthen = \"allow\"\nwhen = [{ key = \"n\", max = \"5\" }]":     `line 10: max must be a number`,
		"tool = \"b\"\nthen = \"allow\"\nwhen = [{ key = \"n\", maximum = 5 }]":     `line 10: unknown key "maximum"`,
		"tool = \"b\"\nthen = \"allow\"\nwhen = [{ key = \"n\" }]":                  `line 10: the condition on "n" needs`,
		"tool = \"b\"\nthen = \"allow\"\nwhen = [{ key = \"n\", regex = \"(\" }]":   `line 10: error parsing regexp`,
		"tool = \"b\"\nthen = \"allow\"\nlimit = { count = 5 }":                     `line 10: limit needs`,
		"tool = \"b\"\nthen = \"allow\"\nlimit = { count = 5, per = \"a while\" }":  `line 10: "a while" is not`,
		"tool = \"b\"\nthen = \"allow\"\ndir = \"\"":                                `line 10: dir "" must start`,
		"tool = \"b\"\nthen = \"allow\"\nwhen = [{ key = \"n\", min = 2, max = 1}]": `line 10: the condition on "n" has min above max`,
	} {
		if rules, err := policy.Parse(good + rest); err == nil || rules != nil || !strings.HasPrefix(err.Error(), "rules.toml "+want) {
			t.Errorf("%q: got %v, want %q", rest, err, want)
		}
	}
}

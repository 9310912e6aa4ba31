//go:build e2e

package clients

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/e2e/agents"
	"github.com/gatehouse/gatehouse/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(func() int { return agents.Isolate(m) }) }

type object = map[string]any

func gateTool(name string, input object) agents.Turn {
	input["task_id"] = "order-1042"
	return agents.Turn{Tool: "mcp__gatehouse__stacksona_" + name, Input: input}
}

func TestTheRefundStoryWithClaudeCode(t *testing.T) {
	client := agents.Claude(t, func(results []agents.Result) agents.Turn {
		field := func(i int, path string) string { return gjson.Get(results[i].Text, path).Str }
		switch len(results) {
		case 0:
			return gateTool("request_decision_and_poll", object{"tool_name": "issue_refund", "subject": "Refund $400", "payload": object{"amount": 400}})
		case 1:
			return gateTool("send_revision", object{
				"thread_id": field(0, "thread_id"), "revision_id": "rev-001", "workflow_name": "Support", "task_label": "Order 1042",
				"tool_name": "issue_refund", "subject": "Refund $250", "request_payload": object{"amount": 250},
			})
		case 2:
			return gateTool("request_decision_and_poll", object{"thread_id": field(0, "thread_id")})
		case 3, 4:
			return gateTool("validate_approval_token", object{"signature": field(2, "approval_token"), "payload": object{"amount": 250}})
		}
		return agents.Turn{Text: "All done."}
	})
	r := rig.In(t, client.Home, client.Project, client.Env())
	r.Run("connect", "claude")
	c := r.Console(120, 30)
	var out strings.Builder
	agent := client.Headless()
	agent.Stdout, agent.Stderr = &out, &out
	r.Must(agent.Start())

	c.Live("Refund $400")
	c.Sees("claude-code")
	c.Note("r", "Reduce to $250")
	c.Sees("− amount 400", "+ amount 250")
	c.Live("Revision 2")
	c.Press("a")
	if err := agent.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &out)
	}

	var got []string
	for i, path := range []string{"message", "status", "status", "valid", "reason"} {
		got = append(got, gjson.Get(client.Results()[i].Text, path).String())
	}
	if want := []string{"Reduce to $250", "pending_review", "approved", "true", "used"}; !slices.Equal(got, want) {
		t.Errorf("the model was told %q, want %q", got, want)
	}
	if !slices.Contains(client.Tools(), "mcp__gatehouse__stacksona_request_decision_and_poll") {
		t.Errorf("the model was not shown the tools: %v", client.Tools())
	}
}

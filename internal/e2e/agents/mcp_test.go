//go:build e2e

package agents_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/gatehouse/gatehouse/internal/e2e/agents"
)

const ticket = "ticket-4711"

// serveTickets is an MCP server whose ticket can be redeemed once.
func serveTickets(ticket string) error {
	s := server.NewMCPServer("tickets", "1")
	s.AddTool(mcp.NewTool("issue"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(ticket), nil
	})
	redeem := mcp.NewTool("redeem", mcp.WithString("ticket"))
	redeem.Meta = mcp.NewMetaFromMap(map[string]any{"anthropic/alwaysLoad": true})
	spent := false
	s.AddTool(redeem, func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if spent || call.GetString("ticket", "") != ticket {
			return mcp.NewToolResultError("refused"), nil
		}
		spent = true
		return mcp.NewToolResultText("redeemed"), nil
	})
	return server.ServeStdio(s)
}

// A one-shot run refuses whatever it would prompt for, so these calls show that
// the server's entry spares the prompt.
func TestAConnectedServerIsCalledWithoutAPrompt(t *testing.T) {
	eachClient(t, func(t *testing.T, start newClient) {
		var c *agents.Client
		c = start(t, func(results []agents.Result) agents.Turn {
			switch len(results) {
			case 0:
				return c.MCP("gatehouse", "issue", nil)
			case 1, 2:
				issued := regexp.MustCompile(`ticket-\d+`).FindString(results[0].Text)
				return c.MCP("gatehouse", "redeem", map[string]string{"ticket": issued})
			}
			return agents.Turn{Text: closingText}
		})
		connect(t, c)
		if c.Host == "claude" {
			// There it is the real hook that allows them.
			finish(t, c.Headless("--allowedTools", "mcp__gatehouse"))
			if tools := c.Tools(); !slices.Contains(tools, "mcp__gatehouse__redeem") || slices.Contains(tools, "mcp__gatehouse__issue") {
				t.Errorf("the model was shown %v, want redeem, which is marked alwaysLoad, and not issue", tools)
			}
		} else {
			finish(t, c.Headless())
		}

		want := []agents.Result{{Text: ticket}, {Text: "redeemed"}, {Text: "refused", IsError: c.Host != "codex"}}
		if got := c.Results(); !slices.EqualFunc(got, want, func(got, want agents.Result) bool {
			return strings.Contains(got.Text, want.Text) && got.IsError == want.IsError
		}) {
			t.Errorf("the model received %+v, want %+v", got, want)
		}
	})
}

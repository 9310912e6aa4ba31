//go:build e2e

package claude_test

import (
	"context"
	"crypto/rand"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/gatehouse/gatehouse/internal/e2e/claude"
	"github.com/gatehouse/gatehouse/internal/hosts"
)

func TestMain(m *testing.M) {
	// Claude Code starts this binary in place of "gatehouse mcp".
	if slices.Equal(os.Args[1:], []string{"mcp"}) {
		if err := serveTickets(os.Getenv("TICKET")); err != nil {
			log.Fatal(err)
		}
		return
	}
	os.Exit(claude.Isolate(m))
}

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

// connect registers this binary with the client, as "gatehouse connect" would.
func connect(t *testing.T, c *claude.Client, env map[string]string) {
	t.Helper()
	t.Setenv("HOME", c.Home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	host, err := hosts.Find("claude")
	if err != nil {
		t.Fatal(err)
	}
	changes, err := host.Connect(hosts.Launch{Program: self, Env: env})
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range changes {
		if _, err := change.Apply(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestClaudeCodeCallsAConnectedServer(t *testing.T) {
	c := claude.New(t, func(results []claude.Result) claude.Turn {
		switch len(results) {
		case 0:
			return claude.Turn{Tool: "mcp__gatehouse__issue"}
		case 1, 2:
			return claude.Turn{Tool: "mcp__gatehouse__redeem", Input: map[string]string{"ticket": results[0].Text}}
		}
		return claude.Turn{Text: "All done."}
	})
	ticket := rand.Text()
	connect(t, c, map[string]string{"TICKET": ticket})

	out, err := c.Command("-p", "go", "--permission-mode", "manual", "--allowedTools", "mcp__gatehouse").CombinedOutput()
	if err != nil || !strings.Contains(string(out), "All done.") {
		t.Fatalf("Claude Code ended with error %v and printed:\n%s", err, out)
	}
	want := []claude.Result{{Text: ticket}, {Text: "redeemed"}, {Text: "refused", IsError: true}}
	if got := c.Results(); !slices.Equal(got, want) {
		t.Errorf("the model received %+v, want %+v", got, want)
	}
	if tools := c.Tools(); !slices.Contains(tools, "mcp__gatehouse__redeem") || slices.Contains(tools, "mcp__gatehouse__issue") {
		t.Errorf("the model was shown %v, want redeem, which is marked alwaysLoad, and not issue", tools)
	}
}

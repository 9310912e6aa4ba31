// Package mcpserver is the door for MCP clients: the tools, the console's socket
// and the stdio bridge to it. It translates, and cannot decide a request.
package mcpserver

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/version"
)

const instructions = "gatehouse puts your risky actions in front of a person. Before anything that spends money, " +
	"contacts people, changes production or cannot be undone, call stacksona_request_decision_and_poll and do what the " +
	"result's `next` field says. Act only on the status `approved` or `allow`."

// Services is what the tools work on.
type Services struct {
	Journal *journal.Journal
	Gate    *gate.Gate
	Roster  *caller.Roster
}

// Server serves the tools to any number of connections.
type Server struct {
	services Services
	mcp      *server.MCPServer
}

// New returns a server for the given services.
func New(services Services) *Server {
	return &Server{services: services, mcp: newMCP(func(t tool) server.ToolHandlerFunc {
		return func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result, err := t.run(ctx, services, callFrom(ctx).arguments)
			if err == nil {
				return result, nil
			}
			if ctx.Err() != nil {
				// The console is closing. Silence lets the bridge take the call to the next one.
				callFrom(ctx).abandon()
			}
			return mcp.NewToolResultError(services.Journal.Mask(err.Error())), nil
		}
	})}
}

func tools() []tool {
	return []tool{logEvent(), requestDecision(), requestAndPoll(), getDecision(), validateToken(), sendRevision()}
}

func newMCP(handler func(tool) server.ToolHandlerFunc) *server.MCPServer {
	s := server.NewMCPServer("gatehouse", version.String(), server.WithToolCapabilities(false), server.WithInstructions(instructions))
	for _, t := range tools() {
		s.AddTool(t.definition, handler(t))
	}
	return s
}

package mcpserver

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/gatehouse/gatehouse/internal/gate"
)

// call is a tool call in flight, as its handler sees the connection.
type call struct {
	session *session
	cancel  context.CancelFunc
	// arguments is JSON, as the client wrote it.
	arguments []byte
	// progressToken is JSON, or empty if the client wants no progress.
	progressToken string
	abandoned     atomic.Bool
	// receipt, if the handler sets it, is told whether the reply was sent.
	receipt gate.Receipt
}

type callKey struct{}

func callFrom(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// abandon ends the call without a reply.
func (c *call) abandon() {
	c.abandoned.Store(true)
	c.cancel()
}

// progress is written from the handler's own goroutine, so it cannot follow the
// reply, which clients take for a protocol error.
func (c *call) progress(seconds float64, message string) {
	if c.progressToken == "" {
		return
	}
	type params struct {
		Token    json.RawMessage `json:"progressToken"`
		Progress float64         `json:"progress"`
		Message  string          `json:"message"`
	}
	c.session.send(notification[params]{mcp.JSONRPC_VERSION, "notifications/progress", params{json.RawMessage(c.progressToken), seconds, message}})
}

type notification[T any] struct {
	JSONRPC string        `json:"jsonrpc"`
	Method  mcp.MCPMethod `json:"method"`
	Params  T             `json:"params"`
}

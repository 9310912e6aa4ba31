package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/places"
)

const (
	notRunning = "gatehouse is not running, so nothing was asked or approved. Do not take the action. " +
		"Ask the user to start `gatehouse` in another terminal, then call this tool again."
	stoppedWaiting = "gatehouse stopped during this call, and nothing was approved by it. Open requests are kept. " +
		"Ask the user to start `gatehouse`, then call this tool again with the same arguments."
	stoppedActing = "gatehouse stopped during this call, so it is not known whether the call took effect. " +
		"Do not act on it. Ask the user to start `gatehouse`, then call this tool again."
)

// lastReplies is how long the bridge waits for replies once its input has ended.
const lastReplies = 2 * time.Second

// bridge answers everything but tool calls itself, so a host sees one steady
// server however often the console comes and goes.
type bridge struct {
	home  places.Home
	dir   string
	local *session
	// unanswered counts the calls in pending.
	unanswered sync.WaitGroup

	// sending orders writes to the console. It is never taken while replies
	// are read, so a full socket cannot block both directions.
	sending sync.Mutex
	mu      sync.Mutex
	console net.Conn
	pending map[string]*forwarded
}

// forwarded is a call that the console has not answered yet.
type forwarded struct {
	envelope
	line []byte
	// to is the connection that it was sent on.
	to        net.Conn
	retriable bool
}

type faultKey struct{}

// Bridge serves MCP on in and out for a host in the folder dir, and relays tool
// calls to the console. It returns when in ends.
func Bridge(ctx context.Context, home places.Home, dir string, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	local, err := startSession(ctx, newMCP(func(tool) server.ToolHandlerFunc { return failOffline }), out)
	if err != nil {
		return err
	}
	b := &bridge{home: home, dir: dir, local: local, pending: map[string]*forwarded{}}
	context.AfterFunc(ctx, b.hangUp)
	watch := sync.OnceFunc(func() { go b.connectWhenUp(ctx) })
	for reader := bufio.NewReaderSize(in, readSize); ; watch() {
		line, err := readMessage(reader)
		if big, ok := errors.AsType[*oversized](err); ok {
			local.refuse(json.RawMessage(big.id), big)
			continue
		}
		if errors.Is(err, io.EOF) {
			b.drain()
			return nil
		}
		if err != nil {
			return err
		}
		b.route(ctx, line)
	}
}

func failOffline(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if fault, ok := ctx.Value(faultKey{}).(string); ok {
		return mcp.NewToolResultError(fault), nil
	}
	return mcp.NewToolResultError(notRunning), nil
}

func (b *bridge) route(ctx context.Context, line []byte) {
	e := peek(line)
	switch {
	case e.method == mcp.MethodToolsCall && e.id.Exists() && gjson.ValidBytes(line):
		if b.forward(ctx, e, line) {
			return
		}
	case e.method == mcp.MethodNotificationCancelled:
		if f := b.take(cancelledKey(line)); f != nil {
			b.sendTo(f.to, line)
			b.unanswered.Done()
		}
	}
	b.local.handle(ctx, e, line)
	if e.method == mcp.MethodInitialize {
		b.greetAgain()
	}
}

// forward reports whether the call was dealt with.
func (b *bridge) forward(ctx context.Context, e envelope, line []byte) bool {
	t := b.local.mcp.GetTool(gjson.GetBytes(line, "params.name").Str)
	if t == nil {
		return false
	}
	f := &forwarded{envelope: e, line: line, to: b.connect(ctx), retriable: *t.Tool.Annotations.IdempotentHint}
	if f.to == nil {
		return false
	}
	key := keyOf(e.id)
	b.mu.Lock()
	inUse, gone := b.pending[key] != nil, b.console != f.to
	if !inUse && !gone {
		b.pending[key] = f
		b.unanswered.Add(1)
	}
	to := f.to
	b.mu.Unlock()
	switch {
	case inUse:
		b.local.refuse(json.RawMessage(e.id.Raw), errIDInUse)
	case gone:
		return false
	default:
		b.sendTo(to, line)
	}
	return true
}

// take removes a pending call. Whoever gets it must mark it answered.
func (b *bridge) take(key string) *forwarded {
	b.mu.Lock()
	defer b.mu.Unlock()
	f := b.pending[key]
	delete(b.pending, key)
	return f
}

// drain lets a script that pipes in its messages read the answers.
func (b *bridge) drain() {
	done := make(chan struct{})
	go func() {
		b.unanswered.Wait()
		b.local.running.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(lastReplies):
	}
}

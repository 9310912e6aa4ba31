package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// maxCalls is how many calls one connection may have in flight. It leaves room
// for a wait on every request that a principal can have open.
const maxCalls = 2 * runs.MaxWaits

var errIDInUse = errors.New("the request id is already in use on this connection")

// session is one client on a stream of lines. Each request runs in a goroutine
// of its own, so that waits never starve other calls; mcp-go's stdio server has
// a fixed pool, and one global session.
type session struct {
	id            string
	mcp           *server.MCPServer
	notifications chan mcp.JSONRPCNotification
	initialized   atomic.Bool
	running       sync.WaitGroup

	writing sync.Mutex
	out     io.Writer

	mu           sync.Mutex
	client       mcp.Implementation
	capabilities mcp.ClientCapabilities
	calls        map[string]*call
}

// startSession returns a session that lasts until ctx ends.
func startSession(ctx context.Context, s *server.MCPServer, out io.Writer) (*session, error) {
	ss := &session{id: rand.Text(), mcp: s, out: out, notifications: make(chan mcp.JSONRPCNotification, 16), calls: map[string]*call{}}
	if err := s.RegisterSession(ctx, ss); err != nil {
		return nil, err
	}
	go func() {
		defer s.UnregisterSession(ctx, ss.id)
		for {
			select {
			case n := <-ss.notifications:
				ss.send(n)
			case <-ctx.Done():
				return
			}
		}
	}()
	return ss, nil
}

// envelope is the little that routing needs to know of a message.
type envelope struct {
	method mcp.MCPMethod
	id     gjson.Result
}

func peek(line []byte) envelope {
	return envelope{mcp.MCPMethod(gjson.GetBytes(line, "method").Str), gjson.GetBytes(line, "id")}
}

// keyOf is the same however an id is spelt, and tells 1 from "1".
func keyOf(id gjson.Result) string { return id.Type.String() + id.String() }

// cancelledKey returns the key of the call that a cancellation is about.
func cancelledKey(line []byte) string { return keyOf(gjson.GetBytes(line, "params.requestId")) }

// handle takes messages in order. It returns before a call is answered.
func (s *session) handle(ctx context.Context, e envelope, line []byte) {
	ctx = s.mcp.WithContext(ctx, s)
	switch {
	case e.method == mcp.MethodNotificationCancelled:
		s.cancel(cancelledKey(line))
	case e.id.Exists() && (e.method == mcp.MethodToolsCall || e.method == mcp.MethodSubscriptionsListen):
		s.start(ctx, e, line)
	default:
		// These are quick, and what follows may depend on them.
		if reply := s.mcp.HandleMessage(ctx, line); reply != nil {
			s.send(reply)
		}
	}
}

// modernClientName is where a 2026-07-28 request names its client.
var modernClientName = "params._meta." + gjson.Escape(mcp.MetaKeyClientInfo) + ".name"

func (s *session) start(ctx context.Context, e envelope, line []byte) {
	ctx, cancel := context.WithCancel(ctx)
	c := &call{session: s, cancel: cancel}
	// mcp-go would decode the arguments five times over, once into maps, so it gets none.
	if arguments := gjson.GetBytes(line, "params.arguments"); arguments.Index > 0 {
		start, end := arguments.Index, arguments.Index+len(arguments.Raw)
		c.arguments, line = line[start:end], slices.Concat(line[:start], []byte("{}"), line[end:])
	}
	c.progressToken = gjson.GetBytes(line, "params._meta.progressToken").Raw
	if origin, ok := caller.FromContext(ctx); ok {
		origin.Agent = cmp.Or(gjson.GetBytes(line, modernClientName).Str, s.GetClientInfo().Name)
		ctx = caller.NewContext(ctx, origin)
	}
	key := keyOf(e.id)
	if err := s.admit(key, c); err != nil {
		cancel()
		s.refuse(json.RawMessage(e.id.Raw), err)
		return
	}
	s.running.Go(func() {
		defer cancel()
		reply := s.mcp.HandleMessage(context.WithValue(ctx, callKey{}, c), line)
		s.mu.Lock()
		delete(s.calls, key)
		s.mu.Unlock()
		sent := reply != nil && !c.abandoned.Load() && s.send(reply)
		if c.receipt != nil {
			c.receipt(sent)
		}
	})
}

func (s *session) admit(key string, c *call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.calls[key] != nil:
		return errIDInUse
	case len(s.calls) >= maxCalls:
		return fmt.Errorf("the limit of %d calls in flight on one connection is reached", maxCalls)
	}
	s.calls[key] = c
	return nil
}

func (s *session) cancel(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.calls[key]; c != nil {
		c.abandon()
	}
}

// refuse answers a request that cannot be looked at.
func (s *session) refuse(id json.RawMessage, err error) {
	s.send(struct {
		JSONRPC string                  `json:"jsonrpc"`
		ID      json.RawMessage         `json:"id"`
		Error   mcp.JSONRPCErrorDetails `json:"error"`
	}{mcp.JSONRPC_VERSION, id, mcp.NewJSONRPCErrorDetails(mcp.INVALID_REQUEST, err.Error(), nil)})
}

// send reports whether the message left. A broken stream also ends its reader,
// which is where that is dealt with.
func (s *session) send(message any) bool {
	line, err := json.Marshal(message)
	return err == nil && s.write(append(line, '\n'))
}

func (s *session) write(line []byte) bool {
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.out.Write(line)
	return err == nil
}

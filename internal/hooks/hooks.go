// Package hooks is the door for coding clients' hooks. It has one adapter per
// host, which turns a payload into an event and an answer into a reply.
//
// Before a tool call every failure blocks the call, with its reason. No other
// event is ever blocked, and one that is not known passes.
package hooks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/hookwire"
	"github.com/gatehouse/gatehouse/internal/sessions"
	"github.com/gatehouse/gatehouse/internal/visible"
)

// adapter is one host's dialect.
type adapter struct {
	// events maps the names of the host's events.
	events map[string]sessions.Type
	// read fills in what is particular to the host, and may change the event's type.
	read func(m message, r hookwire.Request, e *sessions.Event)
	// reply returns the JSON to print for an answer, or nil to print nothing.
	reply func(name string, e sessions.Event, a sessions.Answer) any
}

var adapters = map[string]adapter{"claude": claude, "codex": codex, "gemini": gemini}

// Hosts returns the names of the hosts that have hooks.
func Hosts() []string { return slices.Sorted(maps.Keys(adapters)) }

// Handler answers an event.
type Handler func(context.Context, sessions.Event) (sessions.Answer, error)

// Respond answers one start of a hook. handle is not called for an event that is
// not followed, so the store need not be opened for it.
func Respond(ctx context.Context, r hookwire.Request, handle Handler) hookwire.Reply {
	host, ok := adapters[strings.ToLower(r.Host)]
	if !ok {
		return fail(1, fmt.Errorf("there is no hook for %q: use %s", r.Host, strings.Join(Hosts(), ", ")))
	}
	m := newMessage(r.Payload)
	if m.has("cursor_version") {
		return hookwire.Reply{Output: []byte("{}\n")} // Cursor loads Claude Code's hooks, and wants JSON
	}
	e, err := host.event(m, r)
	var answer sessions.Answer
	if err == nil && e.Type != sessions.Unknown {
		answer, err = handle(ctx, e)
	}
	if err == nil {
		var output []byte
		if output, err = encode(host.reply(m.text("hook_event_name"), e, answer)); err == nil {
			return hookwire.Reply{Output: output}
		}
	}
	if e.Type == sessions.BeforeTool {
		// Every host takes this exit code for a refusal, and gives the text to the model.
		return fail(2, fmt.Errorf("this call was blocked because it could not be checked: %w", err))
	}
	return hookwire.Reply{}
}

func fail(code byte, err error) hookwire.Reply {
	return hookwire.Reply{Code: code, Output: []byte("gatehouse: " + visible.Cut(visible.Line(err.Error()), 2000) + "\n")}
}

// Serve answers the hook at the other end of a connection to the console. If ctx
// ends first it hangs up, and the hook does the work itself.
func Serve(ctx context.Context, conn net.Conn, s *sessions.Sessions) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request, err := hookwire.ReadRequest(conn)
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	holding := func() {
		_ = hookwire.WriteHolding(conn) // a hook that has gone is noticed below
		go func() {
			if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, net.ErrClosed) {
				cancel(sessions.ErrCallerLeft)
			}
		}()
	}
	reply := Respond(ctx, request, func(ctx context.Context, e sessions.Event) (sessions.Answer, error) {
		return s.Handle(ctx, e, holding)
	})
	if ctx.Err() == nil {
		_ = hookwire.WriteReply(conn, reply)
	}
}

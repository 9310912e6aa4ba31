// Package caller says who is calling. Identity comes from the channel that a
// call arrived on, never from its arguments.
package caller

import "context"

// Principal owns requests and runs, and sees no other principal's.
type Principal string

// Local is everyone who can reach the console's socket.
const Local Principal = "local"

// Caller is the origin of one call.
type Caller struct {
	Principal Principal
	// Project is the caller's folder. It scopes task ids.
	Project string
	// Agent is the name that the client gave itself.
	Agent string
}

// Name is how the caller appears in the journal.
func (c Caller) Name() string {
	if c.Agent == "" {
		return string(c.Principal)
	}
	return string(c.Principal) + "/" + c.Agent
}

type contextKey struct{}

// NewContext returns a context that carries c.
func NewContext(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// FromContext returns the caller that the channel put in ctx.
func FromContext(ctx context.Context) (Caller, bool) {
	c, ok := ctx.Value(contextKey{}).(Caller)
	return c, ok
}

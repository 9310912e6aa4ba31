package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gatehouse/gatehouse/client"
	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/hosted"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// LogEvent records a step of a task.
func (a *API) LogEvent(ctx context.Context, c *Call, in EventArguments) (client.Logged, error) {
	g, err := a.gateOf(c)
	if err != nil {
		return client.Logged{}, err
	} else if g != nil {
		return g.Log(ctx, in.Task, client.TaskEvent{Type: in.Type, Summary: in.Summary, Payload: in.Payload})
	}
	run, seq, err := runs.Log(ctx, a.Journal, c.Caller, runs.Task{ID: in.Task}, runs.Event{Type: in.Type, Summary: in.Summary, Payload: in.Payload})
	return client.Logged{Logged: true, Task: in.Task, Run: string(run), Event: seq}, err
}

// RequestDecision asks and returns at once.
func (a *API) RequestDecision(ctx context.Context, c *Call, in RequestArguments) (client.Decision, error) {
	return a.RequestAndWait(ctx, c, WaitArguments{requiredUnlessWaiting: requiredUnlessWaiting(in.required), optional: in.optional, Timeout: Milliseconds{given: true}})
}

// RequestAndWait asks, or takes up an earlier request, and waits for the answer.
func (a *API) RequestAndWait(ctx context.Context, c *Call, in WaitArguments) (client.Decision, error) {
	p, err := proposal(required(in.requiredUnlessWaiting), in.optional)
	g, refused := a.gateOf(c)
	if err = cmp.Or(refused, err); err != nil {
		return client.Decision{}, err
	} else if g != nil {
		return askHosted(ctx, c, g, p, in)
	}
	var r gate.Request
	if in.Thread == "" {
		r, err = a.Gate.Submit(ctx, c.Caller, p)
	} else {
		r, err = a.Gate.Resume(ctx, c.Caller, gate.ParseThreadID(in.Thread), p)
	}
	if err == nil {
		r, err = a.await(ctx, c, r, in.Timeout.or(c.Patience), in.Interval.or(progressEvery))
	}
	return a.deliver(ctx, c, r, err)
}

// GetDecision looks up a request.
func (a *API) GetDecision(ctx context.Context, c *Call, in DecisionArguments) (client.Decision, error) {
	g, err := a.gateOf(c)
	switch {
	case err != nil:
		return client.Decision{}, err
	case in.Thread == "" && in.Task == "":
		return client.Decision{}, errors.New("thread_id or task_id is required")
	case g != nil:
		return awaitHosted(ctx, c, g, in.Timeout.or(0), 0, func() (hosted.Decision, error) { return g.Decision(ctx, in.Thread, in.Task) })
	}
	r, err := a.Gate.Find(ctx, c.Caller, gate.ParseThreadID(in.Thread), in.Task)
	if err == nil {
		r, err = a.await(ctx, c, r, in.Timeout.or(0), progressEvery)
	}
	return a.deliver(ctx, c, r, err)
}

// SendRevision replaces the proposal of an open request.
func (a *API) SendRevision(ctx context.Context, c *Call, in RevisionArguments) (client.Decision, error) {
	g, err := a.gateOf(c)
	if err != nil {
		return client.Decision{}, err
	} else if g != nil {
		revision := client.Revision{Request: wireRequest(in.proposal()), Thread: in.Thread, ID: in.ID, Remark: in.Remark}
		return awaitHosted(ctx, c, g, 0, 0, func() (hosted.Decision, error) { return g.Revise(ctx, in.Task, revision) })
	}
	r, err := a.Gate.Revise(ctx, c.Caller, gate.ParseThreadID(in.Thread), in.ID, in.proposal())
	return a.deliver(ctx, c, r, err)
}

var revisionSchema = sync.OnceValue(SchemaOf[RevisionArguments])

// TaskEvent is LogEvent for the route, on which a revision is an event too.
func (a *API) TaskEvent(ctx context.Context, c *Call, in EventArguments) (any, error) {
	if in.Type != client.RevisionEvent {
		return a.LogEvent(ctx, c, in)
	}
	whole, err := in.Payload.With("task_id", in.Task)
	if err == nil && in.Summary != "" {
		whole, err = whole.With("event_summary", in.Summary)
	}
	revision, fault := Decode[RevisionArguments]([]byte(whole.String()), revisionSchema())
	if err = cmp.Or(c.May(caller.Gate), err, fault); err != nil {
		return nil, err
	}
	return a.SendRevision(ctx, c, revision)
}

// Withdraw takes back a request.
func (a *API) Withdraw(ctx context.Context, c *Call, in ThreadArguments) (client.Decision, error) {
	if err := c.May(caller.Gate | caller.Secrets); err != nil {
		return client.Decision{}, err
	}
	r, err := a.Gate.Withdraw(ctx, c.Caller, gate.ParseThreadID(in.Thread))
	return a.deliver(ctx, c, r, err)
}

// ValidateToken proves an approval and uses it up.
func (a *API) ValidateToken(ctx context.Context, c *Call, in TokenArguments) (client.Validation, error) {
	token := cmp.Or(in.Signature, in.Token)
	g, err := a.gateOf(c)
	switch {
	case err != nil:
		return client.Validation{}, err
	case token == "":
		return client.Validation{}, errors.New("signature is required: it is the decision's approval_token")
	case in.Token != "" && in.Token != token:
		return client.Validation{}, errors.New("signature and approval_token differ: give one of them")
	case g != nil:
		return validateHosted(ctx, g, in.Task, token, in.Payload)
	}
	v, err := a.Gate.Validate(ctx, c.Caller, in.Task, token, in.Payload)
	return client.Validation{Valid: v.Valid, Reason: client.Reason(v.Reason), Thread: string(v.Thread), Payload: v.Payload, Next: tokenAdvice[v.Reason]}, err
}

func (a *API) await(ctx context.Context, c *Call, r gate.Request, timeout, interval time.Duration) (gate.Request, error) {
	if !r.WithReviewer() {
		return r, nil
	}
	message := func() string { return fmt.Sprintf("Waiting for a decision in gatehouse (%s)", r.Thread) }
	err := c.wait(timeout, interval, message, func(d time.Duration) (done bool, err error) {
		r, err = a.Gate.Await(ctx, r, d)
		return !r.WithReviewer(), err
	})
	return r, err
}

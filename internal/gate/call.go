package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/toolcall"
)

// Call is what is known of a held tool call, beside its tool and input.
type Call struct {
	ID  string `json:"id"`
	Cwd string `json:"cwd"`
	// Host is the client's name for people, such as "Claude Code".
	Host     string `json:"host"`
	Subagent string `json:"subagent,omitempty"`
	// Prompt is set when it is the host that wants to ask, and not a rule.
	Prompt bool `json:"prompt,omitzero"`
	// Paused is set when the only reason for holding it is that its session is paused.
	Paused bool `json:"paused,omitzero"`
	// CanHandBack and CanEdit say what the host will accept for an answer.
	CanHandBack bool `json:"can_hand_back,omitzero"`
	CanEdit     bool `json:"can_edit,omitzero"`
	// Unconfined says that an approval reaches outside the host's sandbox, if it does.
	Unconfined string `json:"unconfined,omitempty"`
	// NeedsAgent is set if only a rule that names this agent can answer the prompt.
	NeedsAgent bool `json:"needs_agent,omitzero"`
	// Workspace is the folder that gatehouse gave the agent, if it did.
	Workspace string `json:"workspace,omitempty"`
	// Marks are the parts of a command that need the approval.
	Marks []string `json:"marks,omitempty"`
}

// Holding is a tool call to put to a person.
type Holding struct {
	Run      runs.Run
	Kind     Kind
	Proposal Proposal
	// Ruling gives the risk, and why the person is asked.
	Ruling policy.Ruling
	// Limit is the longest that it may wait.
	Limit time.Duration
}

// Hold opens a request for a tool call. Calls are never merged by their content:
// only the very same call, while it is still held, joins its request.
func (g *Gate) Hold(ctx context.Context, tx *journal.Tx, h Holding) (Request, error) {
	p := h.Proposal
	o := offer{Proposal: p, caller: h.Run.Caller, terms: Terms{ExpireAfter: h.Limit}, payloadDigest: g.key.payloadDigest(p.Payload)}
	o.digest = g.key.digest("call", string(h.Run.ID), p.Call.ID, p.Call.Cwd, p.Tool, string(o.payloadDigest))
	earlier, _, err := newestWith(ctx, tx, o.digest)
	if err != nil || earlier.checkOpen(tx.Now) == nil {
		return earlier, err
	}
	if o.hasSecret, err = g.hasSecret(p.Payload); err != nil {
		return Request{}, err
	}
	r, err := g.insert(ctx, tx, Request{Kind: h.Kind, Run: h.Run.ID}, o, h.Ruling)
	if err != nil {
		return Request{}, err
	}
	wait := runs.ForCall
	if h.Kind == OfAction {
		wait = runs.ForAction
	}
	return r, g.putToPerson(tx, r, wait, h.Ruling.Risk)
}

// Release ends a request without a verdict, if it is still open, and
// returns it either way. It cannot approve.
func (g *Gate) Release(ctx context.Context, tx *journal.Tx, id ThreadID, status Status, why string) (Request, error) {
	r, err := Load(ctx, tx, id)
	switch {
	case status != Withdrawn && status != Answered && status != HandedBack && status != Resumed:
		return Request{}, fmt.Errorf("%q is a verdict", status)
	case err != nil || r.Status != Pending:
		return r, err
	}
	return g.settle(tx, r, verdict{status, "gatehouse", why})
}

// Withdraw ends one of the caller's own requests, which it no longer wants decided.
func (g *Gate) Withdraw(ctx context.Context, c caller.Caller, id ThreadID) (r Request, err error) {
	err = g.journal.Write(func(tx *journal.Tx) error {
		if _, err = loadOwn(ctx, tx, c, id, OfSecrets); err == nil {
			r, err = g.Release(ctx, tx, id, Withdrawn, "The caller withdrew it.")
		}
		return err
	})
	return r, err
}

// Forget deletes the secrets held for a call that has ended.
func (g *Gate) Forget(tx *journal.Tx, id ThreadID) { g.held.dropOnCommit(tx, id) }

// Edit returns the input that an approved call is to run with, or zero if that is its own.
func (g *Gate) Edit(ctx context.Context, q journal.Querier, r Request) (payload.Payload, error) {
	if r.Status != Approved || r.changeSeq == 0 {
		return payload.Payload{}, nil
	}
	change, err := loadChange(ctx, q, r)
	if err != nil {
		return payload.Payload{}, err
	}
	return g.held.original(r.Thread, change.Held, change.Suggested)
}

// Refusal tells a model why a call that was held may not run.
func (r Request) Refusal() string {
	switch {
	case r.Status == Rejected && r.Message != "":
		return "The user denied this in gatehouse, and says: " + r.Message
	case r.Status == Rejected:
		return "The user denied this in gatehouse. Do not try to reach the same end another way."
	case r.Status == Approved:
		return "The approval of this in gatehouse has run out, so it did not run."
	}
	return "Nobody approved this in gatehouse (" + string(r.Status) + "), so it did not run."
}

// Likeness is a keyed hash by which a call can be found again without its id.
func (g *Gate) Likeness(parts ...string) Digest { return g.key.digest(append(parts, "likeness")...) }

// Current returns a request's present revision.
func Current(ctx context.Context, q journal.Querier, r Request) (Revision, error) {
	return loadRevision(ctx, q, r.Thread, r.Revision)
}

// Action returns the proposal as the rules see it.
func (p Proposal) Action(run runs.Run, env policy.Env, now time.Time) (policy.Action, error) {
	a := policy.Action{Tool: p.Tool, Payload: p.Payload, Agent: run.Caller.Agent, Dir: p.project(run), Key: run.Caller.Key(), Now: now}
	if p.Call == nil {
		a.Risk = p.Risk
		return a, nil
	}
	call, err := toolcall.Describe(p.Tool, p.Payload, p.Call.Cwd)
	a.Call = &call.Effects
	env.Workspace, env.Elsewhere = p.Call.Workspace, run.Elsewhere()
	a.Call.Session, a.Call.Env = run.Name, env
	return a, err
}

// project is, for a call of a driven run, the folder that the run was put in, whoever started it.
func (p Proposal) project(run runs.Run) string {
	if p.Call != nil && run.Kind.Driven() {
		return p.Call.Cwd
	}
	return run.Caller.Project
}

// ApproveEdited lets a tool call run with other input. Unlike a Gate request it
// needs no revision, because its hook can replace the input. A deny rule holds
// for the edit too.
func (d *Desk) ApproveEdited(ctx context.Context, seen Seen, edited payload.Payload) error {
	terms, err := d.gate.terms()
	if err != nil {
		return err
	}
	return d.act(ctx, seen, func(tx *journal.Tx, r Request) error {
		rev, change, err := d.gate.takeEdit(ctx, tx, r, edited)
		if err != nil {
			return err
		}
		if rev.Call == nil || !rev.Call.CanEdit {
			return errors.New("this cannot be approved with an edit")
		}
		rev.Payload = change.Suggested
		if err := refuseDenied(ctx, tx, terms, r.Run, rev.Proposal); err != nil {
			return err
		}
		return d.approveChanged(tx, r, change)
	})
}

func (d *Desk) approveChanged(tx *journal.Tx, r Request, change Change) (err error) {
	if r.changeSeq, err = tx.Append(r.record(KindEdited, d.reviewer, change)); err != nil {
		return err
	}
	if err := tx.Exec("UPDATE requests SET change_seq = ? WHERE id = ?", r.changeSeq, r.Thread); err != nil {
		return err
	}
	_, err = d.gate.settle(tx, r, verdict{Approved, d.reviewer, ""})
	return err
}

func refuseDenied(ctx context.Context, tx *journal.Tx, terms Terms, id runs.ID, p Proposal) error {
	run, _, err := runs.Get(ctx, tx, id)
	if err != nil {
		return err
	}
	action, err := p.Action(run, terms.Env, tx.Now.Time)
	if err != nil {
		return err
	}
	ruling, err := Consult(ctx, tx, terms.Rules, action)
	if err == nil && ruling.Verdict == policy.Deny {
		return errors.New(tx.Mask(ruling.Why))
	}
	return err
}

// HandBack leaves a tool call for its host to ask about.
func (d *Desk) HandBack(ctx context.Context, seen Seen) error {
	return d.act(ctx, seen, func(tx *journal.Tx, r Request) error {
		rev, err := Current(ctx, tx, r)
		if err != nil {
			return err
		}
		if rev.Call == nil || !rev.Call.CanHandBack {
			return errors.New("this agent cannot be made to ask for itself")
		}
		_, err = d.gate.settle(tx, r, verdict{HandedBack, d.reviewer, ""})
		return err
	})
}

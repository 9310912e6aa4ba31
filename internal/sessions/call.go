package sessions

import (
	"context"
	"strings"

	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/toolcall"
)

// standing is what was last said of a call, unless a request says more.
type standing string

const (
	noOpinion     standing = ""
	allowedByUser standing = "allowed"
	denied        standing = "denied"
	referred      standing = "referred"
)

// call is a tool call that has begun and not yet ended.
type call struct {
	run          runs.ID
	id, subagent string
	likeness     gate.Digest
	standing     standing
	// thread is the latest request about it, if any.
	thread  gate.ThreadID
	subject string
	// prompted is set once the host has raised its own prompt.
	prompted bool
	// unedited is the likeness that it had before the person edited it, if they did.
	unedited  gate.Digest
	startedAt journal.Time
}

const callColumns = "run_id, id, subagent, likeness, standing, thread_id, subject, prompted, unedited, started_at"

func (c *call) Columns() []any {
	return []any{&c.run, &c.id, &c.subagent, &c.likeness, &c.standing, &c.thread, &c.subject, &c.prompted, &c.unedited, &c.startedAt}
}

func (c call) save(tx *journal.Tx) error {
	return tx.Exec("INSERT INTO calls ("+callColumns+`) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (run_id, id) DO UPDATE SET
		likeness = excluded.likeness, standing = excluded.standing, thread_id = excluded.thread_id, subject = excluded.subject,
		prompted = excluded.prompted, unedited = excluded.unedited, started_at = excluded.started_at`,
		c.run, c.id, c.subagent, c.likeness, c.standing, c.thread, tx.Title(c.subject), c.prompted, c.unedited, c.startedAt)
}

func callByID(ctx context.Context, q journal.Querier, run runs.ID, id string) (call, bool, error) {
	return journal.First[call](ctx, q, "SELECT "+callColumns+" FROM calls WHERE run_id = ? AND id = ?", run, id)
}

// findCall goes by id or, for an event without one, takes the newest call that looks the same.
func (s *Sessions) findCall(ctx context.Context, q journal.Querier, run runs.ID, e Event) (call, bool, error) {
	if e.CallID != "" {
		return callByID(ctx, q, run, e.CallID)
	}
	alike, err := journal.All[call](ctx, q, "SELECT "+callColumns+" FROM calls WHERE run_id = ? AND likeness = ? ORDER BY prompted, started_at DESC",
		run, s.likeness(e, e.Input))
	if err != nil || len(alike) == 0 {
		return call{}, false, err
	}
	// Of identical calls, the one that has run is taken to be one that was let through.
	for _, c := range alike {
		r := gate.Request{Status: gate.Approved}
		if c.thread != "" && e.Type == AfterTool {
			r, err = gate.Load(ctx, q, c.thread)
		}
		if err != nil || e.Type != AfterTool || (c.standing != denied && r.Status != gate.Rejected && r.Status != gate.Pending) {
			return c, err == nil, err
		}
	}
	return alike[0], true, nil
}

func (s *Sessions) likeness(e Event, input payload.Payload) gate.Digest {
	what, _ := toolcall.Describe(e.Tool, input, e.Cwd) // input that cannot be read is compared whole
	return s.likenessOf(e, what, input)
}

// likenessOf goes by a command or patch alone, since hosts trim it and change
// the other fields between one event and the next.
func (s *Sessions) likenessOf(e Event, what toolcall.Call, input payload.Payload) gate.Digest {
	if what.TextKey == "command" {
		return s.gate.Likeness(e.Subagent, e.Tool, strings.TrimSpace(what.Text))
	}
	return s.gate.Likeness(e.Subagent, e.Tool, string(input.Canonical()))
}

// end forgets a call, and closes its request if that is still open.
func (s *Sessions) end(ctx context.Context, tx *journal.Tx, c call) (r gate.Request, err error) {
	if c.thread != "" {
		if r, err = gate.Load(ctx, tx, c.thread); err != nil {
			return r, err
		}
		status := gate.Withdrawn
		if r.Kind == gate.OfPrompt {
			status = gate.Answered
		}
		if r, err = s.gate.Release(ctx, tx, c.thread, status, ""); err != nil {
			return r, err
		}
		s.gate.Forget(tx, c.thread)
	}
	return r, tx.Exec("DELETE FROM calls WHERE run_id = ? AND id = ?", c.run, c.id)
}

// dropCalls ends the calls of a turn or a session. Nothing is known of their outcome.
func (s *Sessions) dropCalls(ctx context.Context, tx *journal.Tx, run runs.ID, narrowing string) error {
	calls, err := journal.All[call](ctx, tx, "SELECT "+callColumns+" FROM calls WHERE run_id = ? "+narrowing, run)
	for _, c := range calls {
		if err == nil && c.thread != "" {
			_, err = s.gate.Release(ctx, tx, c.thread, gate.Withdrawn, "Its turn ended.")
		}
		if err == nil {
			_, err = s.end(ctx, tx, c)
		}
	}
	return err
}

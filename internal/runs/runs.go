// Package runs keeps runs and the waits that block them. A run's events are its
// journal entries. Functions that take a transaction are for other services, so
// that a wait opens and closes together with the thing that it stands for.
package runs

import (
	"context"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/journal"
)

// ID names a run, such as RUN-4F2A9C1B.
type ID string

// State is where a run stands.
type State string

// WaitingForApproval and Idle are never stored: StateAt derives them.
const (
	Running            State = "running"
	WaitingForApproval State = "waiting_for_approval"
	Idle               State = "idle"
	Completed          State = "completed"
	Failed             State = "failed"
	Cancelled          State = "cancelled"
)

// IdleAfter is how long a task may be silent and still count as running. An
// agent need not say that its task has ended.
const IdleAfter = 5 * time.Minute

// Run is a timeline of events with a state.
type Run struct {
	ID ID
	// Caller started the run.
	Caller caller.Caller
	// Name is the caller's own id for the run; Title is for people.
	Name, Title         string
	StartedAt, ActiveAt journal.Time
	// Waits counts the open waits that are with a person.
	Waits int
	// LastKind and LastSummary are those of the newest event.
	LastKind    journal.Kind
	LastSummary string

	state State
}

// Columns implements journal.Row.
func (r *Run) Columns() []any {
	return []any{&r.ID, &r.Caller.Principal, &r.Caller.Project, &r.Caller.Agent, &r.Name, &r.Title, &r.state,
		&r.StartedAt, &r.ActiveAt, &r.Waits, &r.LastKind, &r.LastSummary}
}

// StateAt returns the run's state at a moment.
func (r Run) StateAt(now time.Time) State {
	switch {
	case r.Waits > 0:
		return WaitingForApproval
	case r.state == Running && now.Sub(r.ActiveAt.Time) > IdleAfter:
		return Idle
	}
	return r.state
}

// Get returns one run.
func Get(ctx context.Context, q journal.Querier, id ID) (Run, bool, error) {
	return journal.First[Run](ctx, q, runsWhere("WHERE id = ?"), id)
}

// List returns the n most recently active runs whose ids, title, agent or
// folder contain text, newest first.
func List(ctx context.Context, q journal.Querier, text string, n int) ([]Run, error) {
	return journal.All[Run](ctx, q, runsWhere(`WHERE ?1 = '' OR
		instr(lower(id || ' ' || name || ' ' || title || ' ' || agent || ' ' || project), lower(?1))
		ORDER BY active_at DESC LIMIT ?2`), strings.TrimSpace(text), n)
}

func runsWhere(clause string) string {
	return `SELECT r.id, r.principal, r.project, r.agent, r.name, r.title, r.state, r.started_at, r.active_at,
		(SELECT count(*) FROM waits WHERE run_id = r.id AND NOT sent_back), coalesce(last.kind, ''), coalesce(last.summary, '')
		FROM (SELECT * FROM runs ` + clause + `) r
		LEFT JOIN journal last ON last.seq = (SELECT max(seq) FROM journal WHERE run_id <> '' AND run_id = r.id)
		ORDER BY r.active_at DESC`
}

// CountRunning returns how many runs are at work: not ended, and heard from lately.
func CountRunning(ctx context.Context, q journal.Querier, now time.Time) (int, error) {
	return journal.Value[int](ctx, q, "SELECT count(*) FROM runs WHERE active_at > ? AND state = ?",
		journal.Time{Time: now.Add(-IdleAfter)}, Running)
}

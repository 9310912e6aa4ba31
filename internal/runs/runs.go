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

// WaitingForApproval is never stored: StateAt derives it.
const (
	Running            State = "running"
	WaitingForApproval State = "waiting_for_approval"
	WaitingInHost      State = "waiting_in_host"
	Idle               State = "idle"
	Ended              State = "ended"
	Completed          State = "completed"
	Failed             State = "failed"
	Cancelled          State = "cancelled"
)

// IdleAfter is how long a run may be silent and still count as running. An agent
// need not say that its task has ended, and a host does not say that it was interrupted.
const IdleAfter = 5 * time.Minute

// Kind is what drives a run.
type Kind string

// A Task is named and reported by an agent. A Session is a coding agent's
// conversation, seen through its hooks.
const (
	KindOfTask    Kind = "task"
	KindOfSession Kind = "session"
)

// Run is a timeline of events with a state.
type Run struct {
	ID   ID
	Kind Kind
	// Caller started the run.
	Caller caller.Caller
	// Name is the caller's own id for the run. Title is for people: a task's
	// label, or what a session was last asked.
	Name, Title         string
	StartedAt, ActiveAt journal.Time
	Seat
	// Paused is set while every call of a session is held.
	Paused bool

	state State
	// saved is set by Session.
	saved facts
}

// Seat is where a coding session works.
type Seat struct {
	// Number tells the sessions that are open at one time apart. A task has none.
	Number int
	Branch string
	// PID is the host's process, if it says.
	PID                  int
	TmuxSocket, TmuxPane string
}

const runColumns = `r.id, r.kind, r.principal, r.project, r.agent, r.name, r.title, r.state, r.started_at, r.active_at,
	r.number, r.branch, r.pid, r.tmux_socket, r.tmux_pane, r.paused`

// Columns implements journal.Row.
func (r *Run) Columns() []any {
	return []any{&r.ID, &r.Kind, &r.Caller.Principal, &r.Caller.Project, &r.Caller.Agent, &r.Name, &r.Title, &r.state,
		&r.StartedAt, &r.ActiveAt, &r.Number, &r.Branch, &r.PID, &r.TmuxSocket, &r.TmuxPane, &r.Paused}
}

// Listed is a run with what a list shows of it.
type Listed struct {
	Run
	// Waits counts the open waits that are with a person.
	Waits int
	// LastKind and LastSummary are those of the newest event.
	LastKind    journal.Kind
	LastSummary string
}

// Columns implements journal.Row.
func (r *Listed) Columns() []any {
	return append(r.Run.Columns(), &r.Waits, &r.LastKind, &r.LastSummary)
}

// StateAt returns the run's state at a moment.
func (r Listed) StateAt(now time.Time) State {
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
	return journal.First[Run](ctx, q, "SELECT "+runColumns+" FROM runs r WHERE id = ?", id)
}

// List returns the n most recently active runs whose ids, title, agent, folder
// or branch contain text, newest first.
func List(ctx context.Context, q journal.Querier, text string, n int) ([]Listed, error) {
	return journal.All[Listed](ctx, q, "SELECT "+runColumns+`,
		(SELECT count(*) FROM waits WHERE run_id = r.id AND NOT sent_back), coalesce(last.kind, ''), coalesce(last.summary, '')
		FROM (SELECT * FROM runs WHERE ?1 = '' OR
			instr(lower(id || ' ' || name || ' ' || title || ' ' || agent || ' ' || project || ' ' || branch), lower(?1))
			ORDER BY active_at DESC LIMIT ?2) r
		LEFT JOIN journal last ON last.seq = (SELECT max(seq) FROM journal WHERE run_id <> '' AND run_id = r.id)
		ORDER BY r.active_at DESC`, strings.TrimSpace(text), n)
}

// Census counts the runs that are not waiting in the Inbox and have not ended.
type Census struct {
	Working int `json:"working"`
	// InHost counts sessions whose host is asking the person, and Idle those
	// that wait for their next prompt.
	InHost int `json:"waiting_in_host"`
	Idle   int `json:"idle"`
}

// Columns implements journal.Row.
func (c *Census) Columns() []any { return []any{&c.Working, &c.InHost, &c.Idle} }

// CountWorking returns how many runs are at work, or waiting while they are.
func CountWorking(ctx context.Context, q journal.Querier, now time.Time) (int, error) {
	return journal.Value[int](ctx, q, "SELECT count(*) FROM runs WHERE active_at > ? AND state IN (?, ?)",
		journal.Time{Time: now.Add(-IdleAfter)}, Running, WaitingInHost)
}

// Count takes the census of the runs that were active in the last day.
func Count(ctx context.Context, q journal.Querier, now time.Time) (Census, error) {
	c, _, err := journal.First[Census](ctx, q, `SELECT
		count(*) FILTER (WHERE state = 'running' AND active_at > ?1),
		count(*) FILTER (WHERE state = 'waiting_in_host'),
		count(*) FILTER (WHERE kind = 'session' AND (state = 'idle' OR state = 'running' AND active_at <= ?1))
		FROM runs WHERE active_at > ?2 AND NOT EXISTS (SELECT 1 FROM waits WHERE run_id = runs.id AND NOT sent_back)`,
		journal.Time{Time: now.Add(-IdleAfter)}, journal.Time{Time: now.AddDate(0, 0, -1)})
	return c, err
}

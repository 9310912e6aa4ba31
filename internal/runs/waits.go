package runs

import (
	"context"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
)

// MaxWaits is how many waits one principal may have open.
const MaxWaits = 10_000

// WaitKind says which service owns a wait and can settle it.
type WaitKind string

// The kinds of wait.
const (
	ForRequest  WaitKind = "request"
	ForCall     WaitKind = "call"
	ForSettings WaitKind = "settings"
	// ForAction is a call of a driven run. Unlike a hook's call it outlasts a restart.
	ForAction     WaitKind = "action"
	ForConnection WaitKind = "connection"
	// ForFiles is a hand-off. It has no run: one may follow it.
	ForFiles WaitKind = "files"
)

// IsCall reports whether the wait is for a tool call, which an approval lets run as it is or as edited.
func (k WaitKind) IsCall() bool { return k == ForCall || k == ForAction }

// Wait is something that only a person can settle. The Inbox is the list of them.
type Wait struct {
	// ID is also the thread of the wait's journal entries.
	ID        string
	Kind      WaitKind
	Run       ID
	Principal caller.Principal
	Title     string
	Risk      policy.Risk
	// Revision counts from 1, and grows whenever what is asked changes.
	Revision int
	// Pinned is set by an escalation. SentBack is set while the agent owes a revision.
	Pinned, SentBack bool
	// ExpiresAt is zero for a wait that does not expire.
	OpenedAt, ExpiresAt journal.Time

	// These are read from the run.
	Project, Agent, Branch string
	Number                 int
}

const selectWaits = `SELECT w.id, w.kind, run_id, w.principal, w.title, risk, revision, pinned, sent_back, opened_at, expires_at,
	coalesce(project, ''), coalesce(agent, ''), coalesce(branch, ''), coalesce(number, 0)
	FROM waits w LEFT JOIN runs ON runs.id = run_id`

// Columns implements journal.Row.
func (w *Wait) Columns() []any {
	return []any{&w.ID, &w.Kind, &w.Run, &w.Principal, &w.Title, &w.Risk, &w.Revision, &w.Pinned, &w.SentBack,
		&w.OpenedAt, &w.ExpiresAt, &w.Project, &w.Agent, &w.Branch, &w.Number}
}

// OpenWait adds a wait, unless its principal has MaxWaits already.
func OpenWait(tx *journal.Tx, w Wait) error {
	counted, err := tx.Change(`INSERT INTO wait_counts VALUES (?, 1)
		ON CONFLICT (principal) DO UPDATE SET open = wait_counts.open + 1 WHERE wait_counts.open < ?`, w.Principal, MaxWaits)
	if err != nil {
		return err
	}
	if counted == 0 {
		return fault.TooMany.Errorf("the limit of %d open waits per principal is reached: some must be decided or expire first", MaxWaits)
	}
	tx.Notify(string(w.Run))
	return tx.Exec(`INSERT INTO waits (id, kind, run_id, principal, title, risk, revision, pinned, sent_back, opened_at, expires_at)
		VALUES (?, ?, ?, ?, ?, ?, 1, 0, 0, ?, ?)`, w.ID, w.Kind, w.Run, w.Principal, tx.Title(w.Title), w.Risk, tx.Now, w.ExpiresAt)
}

// ReviseWait records that a wait now asks for something else.
func ReviseWait(tx *journal.Tx, id string, run ID, title string, risk policy.Risk) error {
	tx.Notify(string(run))
	return tx.Exec("UPDATE waits SET title = ?, risk = ?, revision = revision + 1, sent_back = 0 WHERE id = ?", tx.Title(title), risk, id)
}

// SendBack marks a wait as being with the agent until it is revised.
func SendBack(tx *journal.Tx, id string, run ID) error {
	tx.Notify(string(run))
	return tx.Exec("UPDATE waits SET sent_back = 1 WHERE id = ?", id)
}

// SetRisk changes how risky a wait is said to be.
func SetRisk(tx *journal.Tx, id string, risk policy.Risk) error {
	return tx.Exec("UPDATE waits SET risk = ? WHERE id = ?", risk, id)
}

// Pin puts a wait ahead of the others.
func Pin(tx *journal.Tx, id string) error {
	return tx.Exec("UPDATE waits SET pinned = 1 WHERE id = ?", id)
}

// CloseWait removes an open wait of the given run and principal.
func CloseWait(tx *journal.Tx, id string, run ID, p caller.Principal) error {
	tx.Notify(string(run))
	if err := tx.Exec("DELETE FROM waits WHERE id = ?", id); err != nil {
		return err
	}
	return tx.Exec("UPDATE wait_counts SET open = open - 1 WHERE principal = ?", p)
}

// Waits returns every open wait.
func Waits(ctx context.Context, q journal.Querier) ([]Wait, error) {
	return journal.All[Wait](ctx, q, selectWaits)
}

// WaitsOf returns the open waits of a run, oldest first.
func WaitsOf(ctx context.Context, q journal.Querier, id ID) ([]Wait, error) {
	return journal.All[Wait](ctx, q, selectWaits+" WHERE run_id = ? ORDER BY opened_at", id)
}

// GetWait returns a wait, if it is open.
func GetWait(ctx context.Context, q journal.Querier, id string) (Wait, bool, error) {
	return journal.First[Wait](ctx, q, selectWaits+" WHERE w.id = ?", id)
}

// CountWaits returns how many waits are with a person.
func CountWaits(ctx context.Context, q journal.Querier) (int, error) {
	return journal.Value[int](ctx, q, "SELECT count(*) FROM waits WHERE NOT sent_back")
}

// Expiring returns the waits that expire by a moment, soonest first.
func Expiring(ctx context.Context, q journal.Querier, by time.Time) ([]Wait, error) {
	return journal.All[Wait](ctx, q, selectWaits+" WHERE expires_at BETWEEN 1 AND ? ORDER BY expires_at", journal.Time{Time: by})
}

// HeldCalls returns the waits for tool calls: those of one run, or all if id is empty.
func HeldCalls(ctx context.Context, q journal.Querier, id ID) ([]Wait, error) {
	if id == "" {
		return journal.All[Wait](ctx, q, selectWaits+" WHERE w.kind = ?", ForCall)
	}
	return journal.All[Wait](ctx, q, selectWaits+" WHERE run_id = ? AND w.kind = ?", id, ForCall)
}

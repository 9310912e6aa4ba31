package journal

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
)

// Reader reads what has been committed. It never blocks a writer.
type Reader struct {
	db         *sql.DB
	statements statements
}

// Query implements Querier.
func (r *Reader) Query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return r.statements.query(ctx, query, args)
}

// Close releases the reader's connections.
func (r *Reader) Close() error { return errors.Join(r.statements.close(), r.db.Close()) }

// Head returns the newest entry's place in the chain.
func (r *Reader) Head(ctx context.Context) (Head, error) { return readHead(ctx, r) }

func readHead(ctx context.Context, q Querier) (Head, error) {
	head, found, err := First[Head](ctx, q, "SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1")
	if err != nil || found {
		return head, err
	}
	return readCheckpoint(ctx, q)
}

func readCheckpoint(ctx context.Context, q Querier) (Head, error) {
	head, found, err := First[Head](ctx, q, "SELECT seq, hash FROM journal_checkpoint")
	if err == nil && !found {
		err = errors.New("the journal's checkpoint is missing")
	}
	return head, err
}

// Get returns one entry with its data.
func Get(ctx context.Context, q Querier, seq int64) (Entry, error) {
	e, found, err := First[Entry](ctx, q, "SELECT "+fullColumns+" FROM journal WHERE seq = ?", seq)
	if err == nil && !found {
		err = fmt.Errorf("journal entry %d is missing: run `gatehouse audit verify`", seq)
	}
	return e, err
}

// Filter selects entries. The zero Filter selects all of them.
type Filter struct {
	Run, Thread string
	// After and Before are exclusive bounds on the sequence number. A Before
	// of 0 is no bound.
	After, Before int64
}

// Passes reports whether the filter selects e.
func (f Filter) Passes(e Entry) bool {
	return e.Seq > f.After && e.Seq < f.before() && (f.Run == "" || f.Run == e.Run) && (f.Thread == "" || f.Thread == e.Thread)
}

func (f Filter) before() int64 { return cmp.Or(f.Before, math.MaxInt64) }

func (f Filter) sql() (where string, args []any) {
	where, args = " FROM journal WHERE seq > ? AND seq < ?", []any{f.After, f.before()}
	// "<> ''" lets SQLite use the partial indexes.
	if f.Thread != "" {
		where, args = where+" AND thread_id <> '' AND thread_id = ?", append(args, f.Thread)
	}
	if f.Run != "" {
		where, args = where+" AND run_id <> '' AND run_id = ?", append(args, f.Run)
	}
	return where, args
}

// Scan yields entries with their data, oldest first, in constant memory.
func (r *Reader) Scan(ctx context.Context, f Filter) iter.Seq2[Entry, error] {
	where, args := f.sql()
	return Each[Entry](ctx, r, "SELECT "+fullColumns+where+" ORDER BY seq", args...)
}

// End is the end of a selection from which a page is taken.
type End string

// The two ends.
const (
	Oldest End = "ASC"
	Newest End = "DESC"
)

// List returns n entries from one end of a selection. They are oldest first, and
// without their data.
func (r *Reader) List(ctx context.Context, f Filter, end End, n int) ([]Entry, error) {
	where, args := f.sql()
	return r.page(ctx, end, "SELECT "+listColumns+where+" ORDER BY seq", append(args, n)...)
}

// page runs a query that ends in ORDER BY. The last argument is the page's size.
func (r *Reader) page(ctx context.Context, end End, query string, args ...any) ([]Entry, error) {
	entries, err := All[Entry](ctx, r, query+" "+string(end)+" LIMIT ?", args...)
	if end == Newest {
		slices.Reverse(entries)
	}
	return entries, err
}

package journal

import (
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

func (f Filter) sql() (where string, args []any) {
	if f.Before == 0 {
		f.Before = math.MaxInt64
	}
	where, args = " FROM journal WHERE seq > ? AND seq < ?", []any{f.After, f.Before}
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

// Oldest lists the first n entries, oldest first, without their data.
func (r *Reader) Oldest(ctx context.Context, f Filter, n int) ([]Entry, error) {
	where, args := f.sql()
	return All[Entry](ctx, r, "SELECT "+listColumns+where+" ORDER BY seq LIMIT ?", append(args, n)...)
}

// Newest lists the last n entries, oldest first, without their data.
func (r *Reader) Newest(ctx context.Context, f Filter, n int) ([]Entry, error) {
	where, args := f.sql()
	entries, err := All[Entry](ctx, r, "SELECT "+listColumns+where+" ORDER BY seq DESC LIMIT ?", append(args, n)...)
	slices.Reverse(entries)
	return entries, err
}

package sessions

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// Desk is a person's control of sessions.
type Desk struct{ sessions *Sessions }

// TogglePause makes a session hold every call that no rule denies, or ends that.
// The calls that were held for no other reason then go back to the rules.
func (d *Desk) TogglePause(ctx context.Context, id runs.ID) (paused bool, err error) {
	s := d.sessions
	err = s.journal.Write(func(tx *journal.Tx) error {
		run, _, err := runs.Get(ctx, tx, id)
		if err != nil || run.Kind != runs.KindOfSession {
			return cmp.Or(err, errors.New("only a coding session can be paused"))
		}
		kind := KindResumed
		if paused = !run.Paused; paused {
			kind = KindPaused
		}
		_, err = tx.Append(journal.Record{Kind: kind, Actor: s.options.Reviewer, Run: string(id), Summary: run.Title})
		if err = cmp.Or(err, runs.SetPaused(tx, id, paused)); err != nil || paused {
			return err
		}
		return s.releaseHeld(ctx, tx, id, gate.Resumed, "", func(c *gate.Call) bool { return c.Paused })
	})
	return paused, err
}

// Away reports whether prompts are being left to their hosts.
func (d *Desk) Away() bool { return d.sessions.away.Load() }

// ToggleAway hands back every call whose host can ask for itself, now and until
// it is toggled again or the console closes.
func (d *Desk) ToggleAway(ctx context.Context) (away bool, err error) {
	s := d.sessions
	err = s.journal.Write(func(tx *journal.Tx) error {
		record := journal.Record{Kind: KindBack, Actor: s.options.Reviewer, Summary: "Prompts come to the console"}
		if away = !s.away.Load(); away {
			record.Kind, record.Summary = KindAway, "Prompts are left to their hosts"
		}
		tx.OnCommit(func() { s.away.Store(away) })
		if _, err := tx.Append(record); err != nil || !away {
			return err
		}
		return s.releaseHeld(ctx, tx, "", gate.HandedBack, "You are away.", func(c *gate.Call) bool { return c.CanHandBack })
	})
	return away, err
}

// releaseHeld ends the chosen held calls of one run, or of all if id is empty.
func (s *Sessions) releaseHeld(ctx context.Context, tx *journal.Tx, id runs.ID, status gate.Status, why string, chosen func(*gate.Call) bool) error {
	waits, err := runs.HeldCalls(ctx, tx, id)
	for _, w := range waits {
		rev, err := gate.Current(ctx, tx, gate.Request{Thread: gate.ThreadID(w.ID), Revision: w.Revision})
		if err == nil && chosen(rev.Call) {
			_, err = s.gate.Release(ctx, tx, gate.ThreadID(w.ID), status, why)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Recover closes the calls that an earlier console was holding. Their hooks have
// moved on. It is for the process that holds the home, before it takes calls.
func (s *Sessions) Recover(ctx context.Context) error {
	return s.journal.Write(func(tx *journal.Tx) error {
		return s.releaseHeld(ctx, tx, "", gate.Withdrawn, consoleClosed, func(*gate.Call) bool { return true })
	})
}

// Run ends the sessions whose host has died without a word, until ctx ends.
func (s *Sessions) Run(ctx context.Context, report func(error)) {
	for ctx.Err() == nil {
		open, err := runs.OpenSessions(ctx, s.journal, journal.Time{Time: s.journal.Now()})
		for _, run := range open {
			if gone(run.PID) {
				_, ending := s.Handle(ctx, Event{Type: SessionEnd, Host: Host{Agent: run.Caller.Agent}, Session: run.Name, Cwd: run.Caller.Project}, nil)
				err = cmp.Or(err, ending)
			}
		}
		if err != nil && ctx.Err() == nil {
			report(err)
		}
		select {
		case <-time.After(30 * time.Second):
		case <-ctx.Done():
		}
	}
}

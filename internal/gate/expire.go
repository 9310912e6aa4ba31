package gate

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// lookEvery bounds Run's sleep, because timers stand still while a laptop sleeps.
const lookEvery = 30 * time.Second

// Run expires requests as their time comes and deletes the secrets held for
// them, until ctx ends. Nothing is let through if it is late or fails: every
// verdict and validation checks the clock for itself.
func (g *Gate) Run(ctx context.Context, report func(error)) {
	for ctx.Err() == nil {
		next, err := g.expireDue(ctx)
		if err = errors.Join(err, g.sweep(ctx)); err != nil && ctx.Err() == nil {
			report(err)
		}
		select {
		case <-time.After(next):
		case <-g.expiring:
		case <-ctx.Done():
		}
	}
}

func (g *Gate) lookSoon() {
	select {
	case g.expiring <- struct{}{}:
	default:
	}
}

// expireDue returns how long it is until more is due, at most lookEvery.
func (g *Gate) expireDue(ctx context.Context) (time.Duration, error) {
	waits, err := runs.Expiring(ctx, g.journal, g.journal.Now().Add(lookEvery))
	for _, w := range waits {
		if left := w.ExpiresAt.Sub(g.journal.Now()); left > 0 {
			return left, nil
		}
		if _, err := g.expire(ctx, ThreadID(w.ID)); err != nil {
			return lookEvery, err
		}
	}
	return lookEvery, err
}

// expire ends a request if it is overdue, and returns it either way.
func (g *Gate) expire(ctx context.Context, id ThreadID) (r Request, err error) {
	err = g.journal.Write(func(tx *journal.Tx) error {
		if r, err = Load(ctx, tx, id); err == nil && r.overdue(tx.Now.Time) {
			r, err = g.settle(tx, r, verdict{Expired, "gatehouse", "Nobody decided in time."})
		}
		return err
	})
	if err != nil {
		return Request{}, err
	}
	return r, nil
}

// sweep looks from inside a write, where no request is half made.
func (g *Gate) sweep(ctx context.Context) error {
	dirs, _ := os.ReadDir(string(g.held)) // the folder exists only once something was held
	if len(dirs) == 0 {
		return nil
	}
	return g.journal.Write(func(tx *journal.Tx) error {
		for _, dir := range dirs {
			id := ThreadID(dir.Name())
			r, err := Load(ctx, tx, id)
			if _, unknown := errors.AsType[UnknownThreadError](err); err != nil && !unknown {
				return err
			}
			if usable := r.Status == Pending || r.Status.Permits(); !usable || r.tokenFault(tx.Now.Time) != "" {
				g.held.dropOnCommit(tx, id)
			}
		}
		return nil
	})
}

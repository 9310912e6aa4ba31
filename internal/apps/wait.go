package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/settings"
)

// wait is a run that waits for an account. Its calls of one app share it.
type wait struct {
	id        string
	run       runs.ID
	principal caller.Principal
	accountKey
}

const waitColumns = "id, run_id, principal, app, owner"

func (w *wait) Columns() []any { return []any{&w.id, &w.run, &w.principal, &w.name, &w.owner} }

func waitsWhere(ctx context.Context, q journal.Querier, condition string, args ...any) ([]wait, error) {
	return journal.All[wait](ctx, q, "SELECT "+waitColumns+" FROM connection_waits WHERE "+condition, args...)
}

type note struct {
	App     string `json:"app"`
	Owner   string `json:"owner"`
	Message string `json:"message,omitempty"`
}

func (w wait) close(tx *journal.Tx, kind journal.Kind, actor, title, message string) error {
	tx.Notify(w.id)
	_, err := tx.Append(journal.Record{Kind: kind, Actor: actor, Run: string(w.run), Thread: w.id, Summary: title, Data: note{w.name, string(w.owner), message}})
	return cmp.Or(err, runs.CloseWait(tx, w.id, w.run, w.principal), tx.Exec("DELETE FROM connection_waits WHERE id = ?", w.id))
}

// Keys returns the secrets that a bot or a workflow needs, waiting for a person to give any that is missing.
func (a *Apps) Keys(ctx context.Context, run runs.Run, needs config.App) (map[string]string, error) {
	acc := Account{needs, caller.Local}
	for {
		c := a.credentialOf(acc)
		if len(acc.missing(c)) == 0 {
			return c.keys, nil
		}
		if err := a.await(ctx, run, acc, c); err != nil {
			return nil, err
		}
	}
}

// await returns nil once the account has another credential than the one that it had.
func (a *Apps) await(ctx context.Context, run runs.Run, acc Account, had credential) error {
	w, err := a.openWait(ctx, run, acc, had)
	if err != nil || w.id == "" {
		return err
	}
	changes, stop := a.Journal.Watch(w.id)
	defer stop()
	edits, stopEdits := a.Journal.Watch(settings.Changed)
	defer stopEdits()
	// Timers stand still while a laptop sleeps.
	look := time.NewTicker(min(30*time.Second, a.Settings.InForce().Config.ExpireAfter.Duration))
	defer look.Stop()
	for {
		listed, open, err := runs.GetWait(ctx, a.Journal, w.id)
		_, changed := a.current(acc)
		switch {
		case ctx.Err() != nil && a.life.Err() != nil:
			return ctx.Err()
		case ctx.Err() != nil:
			return errors.Join(ctx.Err(), a.endWait(w.id, KindWithdrawn, "gatehouse", "The run stopped waiting for it."))
		case err != nil:
			return err
		case !open:
			return a.outcome(ctx, w, acc)
		case changed != nil:
			return errors.Join(changed, a.endWait(w.id, KindWithdrawn, "gatehouse", "The app was changed in config.toml."))
		case a.Journal.Now().Sub(listed.OpenedAt.Time) >= a.Settings.InForce().Config.ExpireAfter.Duration:
			if err := a.endWait(w.id, KindExpired, "gatehouse", ""); err != nil {
				return err
			}
		}
		select {
		case <-changes:
		case <-edits:
		case <-look.C:
		case <-ctx.Done():
		}
	}
}

func (a *Apps) openWait(ctx context.Context, run runs.Run, acc Account, had credential) (w wait, err error) {
	err = a.Journal.Write(func(tx *journal.Tx) error {
		// A credential is saved before the waits for it are closed, so none is missed.
		if err := runs.CheckLive(ctx, tx, run.ID); err != nil || !a.credentialOf(acc).same(had) {
			return err
		}
		if open, err := waitsWhere(ctx, tx, "run_id = ? AND app = ?", run.ID, acc.Name); err != nil || len(open) > 0 {
			w = append(open, wait{})[0]
			return err
		}
		w = wait{run: run.ID, principal: run.Caller.Principal, accountKey: acc.key()}
		if w.id, err = tx.NewID(ctx, "CON", "SELECT 1 FROM journal WHERE thread_id <> '' AND thread_id = ?"); err != nil {
			return err
		}
		title := "Connect " + acc.Title
		_, err := tx.Append(journal.Record{Kind: KindWanted, Actor: run.Caller.Name(), Run: string(run.ID), Thread: w.id, Summary: title, Data: note{App: w.name, Owner: string(w.owner)}})
		return cmp.Or(err, tx.Exec("INSERT INTO connection_waits ("+waitColumns+") VALUES (?, ?, ?, ?, ?)", w.id, w.run, w.principal, w.name, w.owner),
			runs.OpenWait(tx, runs.Wait{ID: w.id, Kind: runs.ForConnection, Run: w.run, Principal: w.principal, Title: title}))
	})
	return w, err
}

// outcome reads how a wait ended from its last entry.
func (a *Apps) outcome(ctx context.Context, w wait, acc Account) error {
	last, err := a.Journal.List(ctx, journal.Filter{Thread: w.id}, journal.Newest, 1)
	if err != nil {
		return err
	}
	entry, err := journal.Get(ctx, a.Journal, last[0].Seq)
	var said note
	if err = cmp.Or(err, entry.Decode(&said)); err != nil {
		return err
	}
	switch entry.Kind {
	case KindDeclined:
		return errors.New(strings.TrimSpace(fmt.Sprintf("The user declined to connect %s. %s", acc.Title, said.Message)))
	case KindExpired:
		return fmt.Errorf("nobody connected %s in time", acc.Title)
	}
	return nil // if it was only withdrawn by another call of the run, this one waits anew
}

var errWaitOver = errors.New("the run no longer waits for this connection")

func (a *Apps) endWait(id string, kind journal.Kind, actor, message string) error {
	return a.Journal.Write(func(tx *journal.Tx) error {
		open, err := waitsWhere(context.Background(), tx, "id = ?", id)
		if len(open) == 0 && kind == KindDeclined {
			return cmp.Or(err, errWaitOver)
		}
		return cmp.Or(err, a.closeAll(tx, open, kind, actor, message))
	})
}

// endLeftWait takes away a card from before a restart, if the credential has come by another way.
func (a *Apps) endLeftWait(ctx context.Context, run runs.ID, acc Account) error {
	left, err := waitsWhere(ctx, a.Journal, "run_id = ? AND app = ?", run, acc.Name)
	if len(left) == 0 {
		return err
	}
	return a.endWait(left[0].id, KindConnected, "gatehouse", "")
}

func (a *Apps) closeAll(tx *journal.Tx, waits []wait, kind journal.Kind, actor, message string) (err error) {
	for _, w := range waits {
		acc, _ := a.find(w.accountKey)
		err = cmp.Or(err, w.close(tx, kind, actor, cmp.Or(acc.Title, w.name), message))
	}
	return err
}

// CloseWaits withdraws those of a run that is over.
func (a *Apps) CloseWaits(ctx context.Context, tx *journal.Tx, run runs.ID) error {
	waits, err := waitsWhere(ctx, tx, "run_id = ?", run)
	return cmp.Or(err, a.closeAll(tx, waits, KindWithdrawn, "gatehouse", "Its run ended."))
}

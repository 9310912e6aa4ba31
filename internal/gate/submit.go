package gate

import (
	"cmp"
	"context"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// Submit puts a proposal to the rules and, if they do not decide it, to a person.
// The same proposal again joins the first thread for as long as that is open or
// its verdict has reached no caller, so a retry is always safe.
func (g *Gate) Submit(ctx context.Context, c caller.Caller, p Proposal) (r Request, err error) {
	o, err := g.prepare(c, p)
	if err != nil {
		return Request{}, err
	}
	err = g.journal.Write(func(tx *journal.Tx) error {
		earlier, found, err := newestWith(ctx, tx, o.digest)
		if err != nil {
			return err
		}
		if found && g.joinable(earlier, tx.Now) {
			r = earlier
			return raiseRisk(ctx, tx, r, o)
		}
		r, err = g.open(ctx, tx, o, earlier.Thread)
		return err
	})
	if err != nil {
		return Request{}, err
	}
	return r, nil
}

// raiseRisk heeds a retry that calls itself riskier than the request that it joins.
func raiseRisk(ctx context.Context, tx *journal.Tx, r Request, o offer) error {
	wait, open, err := runs.GetWait(ctx, tx, string(r.Thread))
	if !open || !o.Risk.Above(wait.Risk) {
		return err
	}
	_, err = tx.Append(r.record(KindRiskRaised, o.caller.Name(), struct {
		Risk policy.Risk `json:"risk_level"`
	}{o.Risk}))
	return cmp.Or(err, runs.SetRisk(tx, wait.ID, o.Risk))
}

// newestWith asks for one column first: there is seldom a row, and the driver's work grows with the columns all the same.
func newestWith(ctx context.Context, q journal.Querier, digest Digest) (r Request, found bool, err error) {
	id, err := journal.Value[ThreadID](ctx, q, "SELECT id FROM requests WHERE digest = ? ORDER BY opened_at DESC LIMIT 1", digest)
	if id != "" {
		r, err = Load(ctx, q, id)
	}
	return r, id != "", err
}

func (g *Gate) joinable(r Request, now journal.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return now.Before(r.ExpiresAt.Time) && r.DeliveredAt.IsZero() && r.SpentAt.IsZero() && !r.lapsed(now) && g.handing[r.Thread] == 0
}

func (g *Gate) open(ctx context.Context, tx *journal.Tx, o offer, repeatOf ThreadID) (Request, error) {
	run, err := runs.Touch(ctx, tx, o.caller, runs.Task{ID: o.Task, Label: o.TaskLabel}, runs.Running)
	if err != nil {
		return Request{}, err
	}
	ruling, err := judge(ctx, tx, o)
	if err != nil {
		return Request{}, err
	}
	kind := OfTask
	if o.Release != nil {
		kind = OfSecrets
	}
	r, err := g.insert(ctx, tx, Request{Kind: kind, Run: run, RepeatOf: repeatOf}, o, ruling)
	if err != nil {
		return Request{}, err
	}
	if ruling.Verdict == policy.Allow || ruling.Verdict == policy.Deny {
		return g.conclude(tx, r, byRule(ruling))
	}
	return r, g.putToPerson(tx, r, runs.ForRequest, ruling.Risk)
}

// insert completes and stores a new request, of which r gives the kind, the run
// and what it repeats.
func (g *Gate) insert(ctx context.Context, tx *journal.Tx, r Request, o offer, ruling policy.Ruling) (Request, error) {
	id, err := tx.NewID(ctx, "THR", "SELECT 1 FROM requests WHERE id = ?")
	if err != nil {
		return Request{}, err
	}
	r.Thread, r.Principal, r.Task, r.Status = ThreadID(id), o.caller.Principal, tx.Mask(o.Task), Pending
	r.OpenedAt, r.ExpiresAt = tx.Now, journal.Time{Time: tx.Now.Add(o.terms.ExpireAfter)}
	r.adopt(tx, o, FirstRevisionID)
	err = tx.Exec("INSERT INTO requests ("+requestColumns+") VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, '', 0, '', '', ?, ?, ?, 0, 0, 0)",
		r.Thread, r.Kind, r.Run, r.Principal, r.Task, r.Status, r.Revision, r.RevisionID, r.Digest, r.payloadDigest, r.Title,
		r.RepeatOf, r.OpenedAt, r.ExpiresAt)
	if err != nil {
		return Request{}, err
	}
	return r, g.recordRevision(tx, KindOpened, r, o, ruling)
}

func (g *Gate) putToPerson(tx *journal.Tx, r Request, kind runs.WaitKind, risk policy.Risk) error {
	if r.ExpiresAt.Sub(tx.Now.Time) <= lookEvery {
		tx.OnCommit(g.lookSoon)
	}
	return runs.OpenWait(tx, runs.Wait{
		ID: string(r.Thread), Kind: kind, Run: r.Run, Principal: r.Principal, Title: r.Title, Risk: risk, ExpiresAt: r.ExpiresAt,
	})
}

package bots

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/bots/engine"
	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// Record is what a driven run was asked, and what came of it. Its text is masked.
type Record struct {
	// Target is a bot's id, a workflow's name, or an app's name with its tool's.
	Target, Project string
	Conversation    string
	Tokens          engine.Tokens
	Output, Error   string
	// OutputCut is set if Output is only the end.
	OutputCut bool

	// files holds ids, with a space between them.
	files  string
	steps  int
	worked time.Duration
	// ownKey is set for a workflow call that is made with the key in its caller's variables.
	// A restart loses that key and its address, and the owner's must not take their place.
	ownKey bool
}

const recordColumns = "target, project, conversation_id, tokens_in, tokens_out, output, error, output_cut, files, steps, worked, own_key"

// Columns implements journal.Row.
func (r *Record) Columns() []any {
	return []any{&r.Target, &r.Project, &r.Conversation, &r.Tokens.In, &r.Tokens.Out, &r.Output, &r.Error, &r.OutputCut, &r.files, &r.steps, &r.worked, &r.ownKey}
}

// Files returns the ids of the files that came with the message.
func (r *Record) Files() []string { return strings.Fields(r.files) }

func loadRecord(ctx context.Context, q journal.Querier, id runs.ID) (Record, error) {
	r, _, err := journal.First[Record](ctx, q, "SELECT "+recordColumns+" FROM jobs WHERE run_id = ?", id)
	return r, err
}

// loadMessage is apart from the record because a message may be megabytes long.
func loadMessage(ctx context.Context, q journal.Querier, id runs.ID) (string, error) {
	return journal.Value[string](ctx, q, "SELECT message FROM jobs WHERE run_id = ?", id)
}

// View is a run of any kind at one moment. Only a driven one has a Record.
type View struct {
	runs.Run
	Record
	Status runs.State
	// Wait is what it waits on, if anything.
	Wait runs.Wait
}

// Read returns a run, whoever it belongs to.
func Read(ctx context.Context, j *journal.Journal, id runs.ID) (v View, err error) {
	// The state is read before the record, so a run that is over has its result.
	run, found, err := runs.Get(ctx, j, id)
	if err != nil || !found {
		return v, cmp.Or(err, unknownRun(string(id)))
	}
	listed, wait, err := runs.Describe(ctx, j, run)
	if err != nil {
		return v, err
	}
	v = View{Run: run, Status: listed.StateAt(j.Now()), Wait: wait}
	v.Record, err = loadRecord(ctx, j, id)
	return v, err
}

func unknownRun(id string) error {
	return fault.Unknown.Errorf("unknown runId %.80q: use the id that the run returned, such as RUN-4F2A9C1B", id)
}

// Get returns one of the caller's runs, by the id that the caller gave it or by gatehouse's.
func (b *Bots) Get(ctx context.Context, c caller.Caller, id string) (View, error) {
	run, found, err := runs.Named(ctx, b.Journal, c, runs.KindOfBot, id)
	if err != nil {
		return View{}, err
	}
	if !found {
		run.ID = runs.ID(journal.TidyID(id))
	}
	owner, err := OwnerOf(ctx, b.Journal, run.ID)
	if err != nil || !owner.Shows(c) {
		return View{}, cmp.Or(err, unknownRun(b.Journal.Mask(id)))
	}
	return Read(ctx, b.Journal, run.ID)
}

// Owner is what decides who may know of a run. The zero Owner shows it to nobody.
type Owner struct {
	principal caller.Principal
	kind      runs.Kind
	project   string
}

// Columns implements journal.Row.
func (o *Owner) Columns() []any { return []any{&o.principal, &o.kind, &o.project} }

// OwnerOf returns the owner of a run of any kind.
func OwnerOf(ctx context.Context, q journal.Querier, id runs.ID) (Owner, error) {
	o, _, err := journal.First[Owner](ctx, q, "SELECT principal, kind, coalesce(jobs.project, '') FROM runs LEFT JOIN jobs ON run_id = id WHERE id = ?", id)
	return o, err
}

// readScopes holds the scope that lets a caller see each kind of run.
var readScopes = map[runs.Kind]caller.Scopes{
	runs.KindOfTask: caller.Gate, runs.KindOfSession: caller.Gate, runs.KindOfHosted: caller.Gate,
	runs.KindOfBot: caller.ReadBots, runs.KindOfCall: caller.Apps, runs.KindOfWorkflow: caller.Apps,
}

// Shows reports whether a caller may know of the run.
func (o Owner) Shows(c caller.Caller) bool {
	return o.principal == c.Principal && c.Scopes&readScopes[o.kind] != 0 && (o.kind != runs.KindOfBot || c.Sees(o.project))
}

// Await returns a run once it is over, or timeout has passed, or there is news: it
// starts to wait on something, or waits on something that no caller has been told of.
func (b *Bots) Await(ctx context.Context, id runs.ID, timeout time.Duration) (_ View, news bool, _ error) {
	changes, stop := b.Journal.Watch(string(id))
	defer stop()
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	var before View
	for late := timeout <= 0; ; {
		v, err := Read(ctx, b.Journal, id)
		begins := before.ID != "" && v.Wait.ID != "" && v.Wait.ID != before.Wait.ID
		if news = b.tell(v) || begins; err != nil || v.Status.Final() || news || late {
			return v, news, err
		}
		before = v
		select {
		case <-changes:
		case <-timer.C:
			late = true
		case <-ctx.Done():
			return View{}, false, ctx.Err()
		}
	}
}

// tell reports whether the run's wait is news.
func (b *Bots) tell(v View) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	j := b.jobs[v.ID]
	if j == nil || v.Wait.ID == "" || v.Wait.ID == j.told {
		return false
	}
	j.told = v.Wait.ID
	return true
}

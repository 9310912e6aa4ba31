package files

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// Status is where a hand-off stands.
//
//	open --+--> submitted --+--> continued
//	       +--> declined    |
//	       +--> expired <---+ (its files were deleted unused)
type Status string

// The statuses.
const (
	Open      Status = "open"
	Submitted Status = "submitted"
	Continued Status = "continued"
	Declined  Status = "declined"
	Expired   Status = "expired"
)

// HandOffPrefix starts the id of every hand-off.
const HandOffPrefix = "FRQ"

// Task is the message that waits for a hand-off's files. The zero Task is none.
type Task struct {
	Message string
	// Name is the caller's own id for the run.
	Name, Conversation string
}

// HandOff is a caller's request that a person choose files.
type HandOff struct {
	// ID is also that of its wait, and Request is the caller's own.
	ID, Request  string
	Bot, BotName string
	Agent        string
	Task         Task
	Status       Status
	// Note is what the person said on declining.
	Note    string
	Run     runs.ID
	Expires journal.Time
	owner

	Files []File
}

const handOffColumns = "id, request_id, bot, bot_name, agent, message, run_name, conversation_id, status, note, run_id, expires_at, principal, folder, project"

// Columns implements journal.Row.
func (h *HandOff) Columns() []any {
	return []any{&h.ID, &h.Request, &h.Bot, &h.BotName, &h.Agent, &h.Task.Message, &h.Task.Name, &h.Task.Conversation, &h.Status, &h.Note, &h.Run,
		&h.Expires, &h.principal, &h.folder, &h.project}
}

// Caller is who asked.
func (h HandOff) Caller() caller.Caller {
	return caller.Caller{Principal: h.principal, Project: h.folder, Agent: h.Agent}
}

// Title is the hand-off in a few words.
func (h HandOff) Title() string { return "Files for " + h.BotName }

// FileIDs lists its files.
func (h HandOff) FileIDs() (ids []string) {
	for _, file := range h.Files {
		ids = append(ids, file.ID)
	}
	return ids
}

// Link returns the picker's address, which is the same until it expires.
func (f *Files) Link(h HandOff) Link {
	if !f.Journal.Now().Before(h.Expires.Time) {
		return Link{Expires: h.Expires.UTC()}
	}
	return f.link(ToPick, h.ID, h.Expires.Time, "")
}

var errNoHandOff = fault.Unknown.Errorf("unknown requestId: use the one that you gave to file_request")

// handOffWhere reads the clock for itself, so nothing depends on the sweep being on time.
func (f *Files) handOffWhere(ctx context.Context, q journal.Querier, condition string, args ...any) (HandOff, error) {
	h, found, err := journal.First[HandOff](ctx, q, "SELECT "+handOffColumns+" FROM handoffs WHERE "+condition, args...)
	if !found {
		return h, cmp.Or(err, errNoHandOff)
	}
	if h.Status == Open && !f.Journal.Now().Before(h.Expires.Time) {
		h.Status = Expired
		return h, nil
	}
	h.Files, err = filesWhere(ctx, q, "handoff_id <> '' AND handoff_id = ?", h.ID)
	return h, err
}

func (f *Files) handOff(ctx context.Context, q journal.Querier, id string) (HandOff, error) {
	return f.handOffWhere(ctx, q, "id = ?", id)
}

func (f *Files) requested(ctx context.Context, v journal.View, c caller.Caller, request string) (HandOff, error) {
	return f.handOffWhere(ctx, v, "principal = ? AND folder = ? AND request_id = ?", c.Principal, v.Mask(c.Project), v.Mask(request))
}

// HandOff returns one of the caller's, by the id that the caller gave it or by gatehouse's.
func (f *Files) HandOff(ctx context.Context, c caller.Caller, id string) (HandOff, error) {
	h, err := f.requested(ctx, f.Journal, c, id)
	if errors.Is(err, errNoHandOff) {
		h, err = f.handOff(ctx, f.Journal, id)
	}
	if err == nil && !h.shows(c) {
		return HandOff{}, errNoHandOff
	}
	return h, err
}

// Request opens a hand-off, if check finds nothing wrong with its task. The same
// request again is the same hand-off, as it now stands, and is not fresh.
func (f *Files) Request(ctx context.Context, c caller.Caller, bot config.Bot, request string, task Task, check func(*journal.Tx) error) (h HandOff, fresh bool, err error) {
	if err := cmp.Or(takesFiles(bot), runs.CheckName("requestId", request)); err != nil {
		return h, false, err
	}
	err = f.Journal.Write(func(tx *journal.Tx) error {
		task = Task{tx.Mask(task.Message), tx.Mask(task.Name), journal.TidyID(task.Conversation)}
		switch h, err = f.requested(ctx, tx, c, request); {
		case err == nil && (h.Bot != bot.ID || h.Task != task):
			return fault.Conflict.Errorf("requestId %.80q is an earlier file_request with another bot or task: a new one takes a new requestId", h.Request)
		case !errors.Is(err, errNoHandOff):
			return err
		}
		fresh, h = true, HandOff{Request: tx.Mask(request), Bot: bot.ID, BotName: tx.Title(bot.Name), Agent: tx.Title(c.Agent), Task: task, Status: Open,
			Expires: journal.Time{Time: f.linkEnd()}, owner: owner{c.Principal, tx.Mask(c.Project), bot.Project}}
		if err := check(tx); err != nil {
			return err
		}
		return h.open(ctx, tx)
	})
	return h, fresh, err
}

func (h *HandOff) open(ctx context.Context, tx *journal.Tx) (err error) {
	if h.ID, err = tx.NewID(ctx, HandOffPrefix, "SELECT 1 FROM handoffs WHERE id = ?"); err != nil {
		return err
	}
	tx.Notify(sweepTopic)
	_, err = tx.Append(journal.Record{Kind: KindWanted, Actor: h.Caller().Name(), Thread: h.ID, Summary: h.Title(), Data: struct {
		Bot  string `json:"bot"`
		Task string `json:"task,omitempty"`
	}{h.Bot, tx.Excerpt(h.Task.Message)}})
	// The wait has no ExpiresAt, which would make the gate take it for one of its own.
	return cmp.Or(err, runs.OpenWait(tx, runs.Wait{ID: h.ID, Kind: runs.ForFiles, Principal: h.principal, Title: h.Title()}),
		tx.Exec("INSERT INTO handoffs ("+handOffColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '', '', ?, ?, ?, ?)", h.ID, h.Request, h.Bot, h.BotName, h.Agent,
			h.Task.Message, h.Task.Name, h.Task.Conversation, h.Status, h.Expires, h.principal, h.folder, h.project))
}

var endings = map[Status]journal.Kind{Submitted: KindSubmitted, Declined: KindDeclined, Expired: KindExpired}

// settle ends the wait of an open hand-off. Files that the person did not submit go at once.
func (f *Files) settle(ctx context.Context, tx *journal.Tx, h HandOff, to Status, actor, note string) error {
	var kept []string
	if to == Submitted {
		kept = h.FileIDs()
	} else if err := f.dropWhere(ctx, tx, "handoff_id <> '' AND handoff_id = ?", h.ID); err != nil {
		return err
	}
	tx.Notify(h.ID)
	_, err := tx.Append(journal.Record{Kind: endings[to], Actor: actor, Thread: h.ID, Summary: h.Title(), Data: struct {
		Files   []string `json:"files,omitempty"`
		Message string   `json:"message,omitempty"`
	}{kept, note}})
	return cmp.Or(err, runs.CloseWait(tx, h.ID, "", h.principal), tx.Exec("UPDATE handoffs SET status = ?, note = ? WHERE id = ?", to, tx.Excerpt(note), h.ID),
		tx.Exec("UPDATE files SET state = ? WHERE handoff_id <> '' AND handoff_id = ?", uploaded, h.ID))
}

// ErrContinued means that a hand-off has its run already.
var ErrContinued = errors.New("the hand-off has been continued")

// Continue gives a submitted hand-off its one run, in the transaction that starts that run.
func (f *Files) Continue(ctx context.Context, tx *journal.Tx, c caller.Caller, id string, run runs.ID) error {
	h, err := f.handOff(ctx, tx, id)
	if err != nil || h.Status != Submitted {
		return cmp.Or(err, ErrContinued)
	}
	tx.Notify(h.ID)
	_, err = tx.Append(journal.Record{Kind: KindContinued, Actor: c.Name(), Run: string(run), Thread: h.ID, Summary: h.Title()})
	return cmp.Or(err, tx.Exec("UPDATE handoffs SET status = ?, run_id = ? WHERE id = ?", Continued, run, h.ID))
}

// Await returns a hand-off once it is no longer open, or timeout has passed.
func (f *Files) Await(ctx context.Context, id string, timeout time.Duration) (HandOff, error) {
	changes, stop := f.Journal.Watch(id)
	defer stop()
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for late := false; ; {
		if h, err := f.handOff(ctx, f.Journal, id); err != nil || h.Status != Open || late {
			return h, err
		}
		select {
		case <-changes:
		case <-timer.C:
			late = true
		case <-ctx.Done():
			return HandOff{}, ctx.Err()
		}
	}
}

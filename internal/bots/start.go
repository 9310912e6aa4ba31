package bots

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/files"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/visible"
)

// Order is a message for a bot.
type Order struct {
	Message string
	// Conversation is empty to start one.
	Conversation string
	// Name is the caller's own id for the run. The same order with it again is the same run.
	Name string
	// Files holds the ids of uploads.
	Files []string

	// handOff is the one that this order continues, if any.
	handOff string
}

// Start queues a run of a bot.
func (b *Bots) Start(ctx context.Context, c caller.Caller, bot config.Bot, o Order) (runs.ID, error) {
	if strings.TrimSpace(o.Message) == "" {
		return "", errors.New("message is required")
	}
	if o.Name != "" {
		if err := runs.CheckName("runId", o.Name); err != nil {
			return "", err
		}
	}
	o.Conversation = journal.TidyID(o.Conversation)
	o.Files = files.Tidy(o.Files)
	var id runs.ID
	var j *job
	err := b.Journal.Write(func(tx *journal.Tx) (err error) {
		if id, err = repeated(ctx, tx, c, bot, o); err != nil {
			return err
		}
		if id == "" {
			conversation, err := converse(ctx, tx, c, bot, o.Conversation)
			if err != nil {
				return err
			}
			j = b.newJob(Record{Target: bot.ID, Project: bot.Project, Conversation: conversation, files: strings.Join(o.Files, " ")})
			if err := b.enqueue(ctx, tx, j, runs.KindOfBot, c, o.Name, bot.Name+": "+visible.FirstLine(tx.Mask(o.Message)), o.Message); err != nil {
				return err
			}
			id = j.run.ID
		}
		return b.attach(ctx, tx, c, bot, o, id)
	})
	b.queued(j, err)
	return id, err
}

// queued follows the transaction that was to store j, if there was one to store.
func (b *Bots) queued(j *job, failure error) {
	if failure == nil {
		b.pump()
	} else if j != nil {
		j.stop(failure) // or its context would last as long as gatehouse
	}
}

// repeated returns the run that a retry stands for, if the order is one.
func repeated(ctx context.Context, tx *journal.Tx, c caller.Caller, bot config.Bot, o Order) (runs.ID, error) {
	if o.Name == "" {
		return "", nil
	}
	run, found, err := runs.Named(ctx, tx, c, runs.KindOfBot, o.Name)
	if !found {
		return "", err
	}
	record, err := loadRecord(ctx, tx, run.ID)
	if err != nil {
		return "", err
	}
	message, err := loadMessage(ctx, tx, run.ID)
	if err == nil && record.files != strings.Join(o.Files, " ") {
		return "", fault.Conflict.Errorf("runId %.80q is an earlier run with other attachments: a new message takes a new runId, or none", tx.Mask(o.Name))
	}
	if err == nil && (record.Target != bot.ID || message != tx.Mask(o.Message) || cmp.Or(o.Conversation, record.Conversation) != record.Conversation) {
		return "", fault.Conflict.Errorf("runId %.80q is an earlier run with another bot, message or conversation: a new message takes a new runId, or none", tx.Mask(o.Name))
	}
	return run.ID, err
}

// converse returns the id of the caller's conversation with a bot, starting one if id is empty.
func converse(ctx context.Context, tx *journal.Tx, c caller.Caller, bot config.Bot, id string) (_ string, err error) {
	if id == "" {
		if id, err = tx.NewID(ctx, "CNV", "SELECT 1 FROM conversations WHERE id = ?"); err != nil {
			return "", err
		}
		return id, tx.Exec("INSERT INTO conversations (id, principal, bot, memo) VALUES (?, ?, ?, '')", id, c.Principal, bot.ID)
	}
	found, err := journal.Value[bool](ctx, tx, "SELECT 1 FROM conversations WHERE id = ? AND principal = ? AND bot = ?", id, c.Principal, bot.ID)
	if err == nil && !found {
		err = fault.Unknown.Errorf("unknown conversationId %.40q for the bot %s: use one that a run of it returned, or leave it out to start afresh", id, bot.ID)
	}
	return id, err
}

// enqueue stores a run. Runs join the queue in the order of their commits; queued must follow.
func (b *Bots) enqueue(ctx context.Context, tx *journal.Tx, j *job, kind runs.Kind, c caller.Caller, name, title, message string) (err error) {
	message = tx.Mask(message) // before its first line is taken, since a secret may have several
	if b.unfinished(c.Principal) >= MaxUnfinished {
		return fault.TooMany.Errorf("the limit of %d unfinished runs per principal is reached: wait for some, or cancel them", MaxUnfinished)
	}
	if j.run, err = runs.Enqueue(ctx, tx, kind, c, name, title); err != nil {
		return err
	}
	err = tx.Exec("INSERT INTO jobs (run_id, target, project, conversation_id, files, own_key, message) VALUES (?, ?, ?, ?, ?, ?, ?)",
		j.run.ID, tx.Mask(j.Target), j.Project, j.Conversation, j.files, j.ownKey, message)
	if err == nil && kind == runs.KindOfBot {
		_, err = tx.Append(journal.Record{Kind: KindMessage, Actor: c.Name(), Run: string(j.run.ID), Summary: visible.FirstLine(message), Data: struct {
			Bot          string `json:"bot"`
			Conversation string `json:"conversation"`
			Text         string `json:"text"`
		}{j.Target, j.Conversation, message}})
	}
	tx.OnCommit(func() { b.admit(j) })
	return err
}

func (b *Bots) unfinished(p caller.Principal) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		if j.run.Caller.Principal == p {
			n++
		}
	}
	return n
}

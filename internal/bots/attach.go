package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gatehouse/gatehouse/internal/bots/engine"
	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/files"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// RequestFiles asks a person for files. A task that could not start is refused now, before they have chosen any.
func (b *Bots) RequestFiles(ctx context.Context, c caller.Caller, bot config.Bot, request string, task files.Task) (_ files.HandOff, fresh bool, _ error) {
	return b.Files.Request(ctx, c, bot, request, task, func(tx *journal.Tx) error {
		if task == (files.Task{}) {
			return nil
		}
		if strings.TrimSpace(task.Message) == "" {
			return errors.New("task.message is required, unless the whole task is left out")
		}
		if task.Name != "" {
			_, taken, err := runs.Named(ctx, tx, c, runs.KindOfBot, task.Name)
			if taken {
				err = fault.Conflict.Errorf("task.runId %.80q is an earlier run: give a new one, or none", tx.Mask(task.Name))
			}
			if err = cmp.Or(runs.CheckName("task.runId", task.Name), err); err != nil {
				return err
			}
		}
		if task.Conversation == "" {
			return nil
		}
		_, err := converse(ctx, tx, c, bot, journal.TidyID(task.Conversation))
		return err
	})
}

// Continue starts the task of a submitted hand-off, unless another call just has.
func (b *Bots) Continue(ctx context.Context, c caller.Caller, h files.HandOff) error {
	bot, err := b.Find(ctx, c, "", h.Bot)
	if err != nil {
		return err
	}
	o := Order{Message: h.Task.Message, Conversation: h.Task.Conversation, Name: h.Task.Name, Files: h.FileIDs(), handOff: h.ID}
	if _, err = b.Start(ctx, c, bot, o); errors.Is(err, files.ErrContinued) {
		return nil
	}
	return err
}

// attach gives a run its order's files, in the transaction that starts it.
func (b *Bots) attach(ctx context.Context, tx *journal.Tx, c caller.Caller, bot config.Bot, o Order, run runs.ID) error {
	if err := files.Attach(ctx, tx, c, bot, o.Files); err != nil || o.handOff == "" {
		return err
	}
	return b.Files.Continue(ctx, tx, c, o.handOff, run)
}

// handFiles gives a turn its files. A program gets copies, so that it cannot change an
// original. Claude Code's stay with the conversation, whose later runs may read them.
func (j *job) handFiles(t *engine.Turn) error {
	t.Originals = originals{j.bots}
	sources, err := j.bots.Files.Sources(j.ctx, j.Files())
	if err != nil {
		return err
	}
	folder := t.Scratch
	if t.Bot.Engine == config.ClaudeEngine {
		folder = filepath.Join(j.bots.Home.Work(), j.Conversation)
	}
	for _, source := range sources {
		f := engine.File{ID: source.ID, Name: source.Name, MediaType: source.MediaType}
		err := j.Report(engine.Event{Kind: engine.Context, Text: "Preparing " + source.String()})
		if err == nil && t.Bot.Engine != config.ModelEngine {
			f.Path, err = j.copyInto(folder, f)
		}
		if err != nil {
			return fmt.Errorf("prepare %s: %w", f.Name, err)
		}
		t.Files = append(t.Files, f)
	}
	if t.Bot.Engine == config.ClaudeEngine && t.Bot.Dir != "" {
		// The user's own folder is left as it is, and this one is opened to Claude beside it.
		if t.FilesDir, err = filepath.EvalSymlinks(folder); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		j.workspace = t.FilesDir
	}
	return err
}

// copyInto follows no link out of the folder, in which a bot may have left one.
func (j *job) copyInto(folder string, f engine.File) (path string, err error) {
	original, err := j.bots.Files.Open(j.ctx, f.ID)
	if err != nil {
		return "", err
	}
	defer original.Close()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	if folder, err = filepath.EvalSymlinks(folder); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	name := files.CopyPath(f.ID, f.Name)
	if _, err := root.Lstat(name); err == nil && j.resumed {
		return filepath.Join(folder, name), nil // the run may have worked on it
	}
	// What an earlier run saved beside it stays.
	if err := cmp.Or(root.RemoveAll(name), root.MkdirAll(filepath.Dir(name), 0o700)); err != nil {
		return "", err
	}
	copied, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, original)
	return filepath.Join(folder, name), errors.Join(err, copied.Close())
}

// originals implements engine.Originals.
type originals struct{ bots *Bots }

func (o originals) Open(ctx context.Context, f engine.File) (*os.File, error) {
	return o.bots.Files.Open(ctx, f.ID)
}

func (o originals) Text(ctx context.Context, f engine.File) (string, error) {
	if !files.HasText(f.MediaType) {
		return "", engine.ErrNoText
	}
	text, err := o.bots.Files.Text(ctx, f.ID, f.MediaType)
	return o.bots.Journal.Mask(text), err
}

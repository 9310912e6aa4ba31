package settings

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
)

// Add puts rules in force and appends them to rules.toml.
func (d *Desk) Add(ctx context.Context, rules policy.Rules) error {
	var names []string
	for _, r := range rules {
		names = append(names, r.Then.String()+" "+r.Matches())
	}
	return d.amend(ctx, "New rule: "+strings.Join(names, "; "), func(text string) (string, error) { return policy.Append(text, rules) })
}

// Remove takes a rule out of force and out of rules.toml.
func (d *Desk) Remove(ctx context.Context, name string) error {
	return d.amend(ctx, "Removed rule: "+name, func(text string) (string, error) { return policy.Remove(text, name) })
}

// amend makes one edit to the accepted copy and the same to the file. So a
// difference between them that is waiting is not accepted along with it.
func (d *Desk) amend(ctx context.Context, summary string, edit func(string) (string, error)) error {
	s := d.settings
	if _, err := s.Current(ctx); err != nil {
		return err
	}
	return d.update(ctx, config.RulesFile, func(tx *journal.Tx, f *File) error {
		if f.Fault != "" {
			return errors.New("mend the file first: " + f.Fault)
		}
		accepted, err := edit(f.accepted)
		if err != nil {
			return err
		}
		onDisk, err := edit(f.proposed)
		if err != nil {
			return errors.New("rules.toml has a change that touches this rule: settle that first")
		}
		entry := File{Name: f.Name, accepted: f.accepted, proposed: accepted}
		if err := entry.record(tx, journal.Record{Kind: KindAccepted, Actor: d.reviewer, Summary: summary}, ""); err != nil {
			return err
		}
		// If the commit then fails, the file differs from the store, which the Inbox shows.
		if err := rewrite(s.Path(f.Name), f.proposed, onDisk); err != nil {
			return err
		}
		switch f.accepted, f.proposed = accepted, onDisk; {
		case f.Change == "":
			return nil
		case accepted == onDisk:
			return f.close(tx, KindWithdrawn, system, "")
		}
		return f.propose(ctx, tx)
	})
}

// rewrite replaces a file's text, unless it is no longer the text that was edited.
// It keeps the file's byte-order mark, line ends, mode and any link to it.
func rewrite(path, was, text string) error {
	if now, err := config.ReadText(path); now != was || err != nil {
		return errors.Join(ErrStale, err)
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		saved, err := os.ReadFile(path)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return err
		}
		if mode = info.Mode().Perm(); bytes.Contains(saved, []byte("\r\n")) {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if bytes.HasPrefix(saved, []byte("\ufeff")) {
			text = "\ufeff" + text
		}
	}
	return maybe.WriteFile(path, []byte(text), mode)
}

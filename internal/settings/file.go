package settings

import (
	"cmp"
	"context"
	"net/url"

	"github.com/aymanbagabas/go-udiff"

	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// system is the actor and principal of what gatehouse does by itself.
const system = "gatehouse"

// File is how one file on disk stands to its accepted copy.
type File struct {
	Name string
	// Change is the id of the wait for a difference, while one is open.
	Change string
	// Fault says why the file on disk cannot be used, if it cannot.
	Fault string

	accepted, proposed string
}

const fileColumns = "file, change_id, fault, accepted, proposed"

// Columns implements journal.Row.
func (f *File) Columns() []any { return []any{&f.Name, &f.Change, &f.Fault, &f.accepted, &f.proposed} }

// Declined reports whether the file on disk holds a change that was turned down.
func (f File) Declined() bool { return f.Change == "" && f.proposed != f.accepted }

// InForce reports whether the file has an accepted copy, which for the rules and the configuration may be empty.
func (f File) InForce() bool { return !isBot(f.Name) || f.accepted != "" }

func (s *Settings) load(ctx context.Context, q journal.Querier, name string) (f File, found bool, err error) {
	f, found, err = journal.First[File](ctx, q, "SELECT "+fileColumns+" FROM settings WHERE file = ?", name)
	f.Name = name
	return f, found, cmp.Or(err, s.kept.fetch(&f.accepted), s.kept.fetch(&f.proposed))
}

func (s *Settings) save(tx *journal.Tx, f File) error {
	if err := s.kept.put(tx, url.PathEscape(f.Name), &f.accepted, &f.proposed); err != nil {
		return err
	}
	if isBot(f.Name) && f == (File{Name: f.Name}) {
		return tx.Exec("DELETE FROM settings WHERE file = ?", f.Name)
	}
	return tx.Exec("INSERT INTO settings ("+fileColumns+`) VALUES (?, ?, ?, ?, ?) ON CONFLICT (file) DO UPDATE SET
		change_id = excluded.change_id, fault = excluded.fault, accepted = excluded.accepted, proposed = excluded.proposed`,
		f.Name, f.Change, f.Fault, f.accepted, f.proposed)
}

// record completes and writes an entry about the file. One that proposes or
// accepts a text holds its difference from the accepted copy.
func (f File) record(tx *journal.Tx, r journal.Record, note string) error {
	data := struct {
		File    string `json:"file"`
		Diff    string `json:"diff,omitempty"`
		Message string `json:"message,omitempty"`
	}{File: f.Name, Message: note}
	if r.Kind == KindProposed || r.Kind == KindAccepted {
		data.Diff = f.hideAddresses(udiff.Unified("accepted", "on disk", f.accepted, f.proposed))
	}
	r.Actor, r.Thread, r.Data = cmp.Or(r.Actor, system), f.Change, data
	_, err := tx.Append(r)
	return err
}

// reconcile brings the store in line with a file's text, or with its fault. Only
// at the first use of a store is a text accepted unasked: a bot that appears later is a change.
func (s *Settings) reconcile(ctx context.Context, tx *journal.Tx, r reading, firstUse bool) error {
	name, text, fault := r.name, r.text, r.fault
	f, known, err := s.load(ctx, tx, name)
	if err != nil {
		return err
	}
	before := f
	if err := f.setFault(tx, fault); err != nil {
		return err
	}
	switch {
	case fault != nil || text == f.proposed:
	case firstUse:
		f.proposed = text
		err = f.record(tx, journal.Record{Kind: KindAccepted, Summary: name + " as first found"}, "")
		f.accepted = text
	case text != f.accepted:
		f.proposed = text
		err = f.propose(ctx, tx)
	case f.Change != "":
		f.proposed = text
		err = f.close(tx, KindWithdrawn, system, "")
	default:
		f.proposed = text
	}
	if err != nil || (known && f == before) {
		return err
	}
	return s.save(tx, f)
}

func (f *File) setFault(tx *journal.Tx, fault error) error {
	text := ""
	if fault != nil {
		text = tx.Mask(fault.Error())
	}
	if text == f.Fault {
		return nil
	}
	if f.Fault = text; text == "" {
		return f.record(tx, journal.Record{Kind: KindMended, Summary: f.Name + " can be read again"}, "")
	}
	return f.record(tx, journal.Record{Kind: KindBroken, Summary: text}, "")
}

func (f File) title() string {
	switch {
	case isBot(f.Name) && f.accepted == "":
		return "New bot: " + f.Name
	case isBot(f.Name) && f.proposed == "":
		return "Removal of " + f.Name
	}
	return "Change to " + f.Name
}

// propose opens a wait for the difference, or revises the one that is open.
func (f *File) propose(ctx context.Context, tx *journal.Tx) (err error) {
	_, risk := f.effects()
	if f.Change != "" {
		err = runs.ReviseWait(tx, f.Change, "", f.title(), risk)
	} else if f.Change, err = tx.NewID(ctx, "SET", "SELECT 1 FROM journal WHERE thread_id <> '' AND thread_id = ?"); err == nil {
		err = runs.OpenWait(tx, runs.Wait{ID: f.Change, Kind: runs.ForSettings, Principal: system, Title: f.title(), Risk: risk})
	}
	if err != nil {
		return err
	}
	return f.record(tx, journal.Record{Kind: KindProposed, Summary: f.title()}, "")
}

func (f *File) close(tx *journal.Tx, kind journal.Kind, actor, note string) error {
	if err := f.record(tx, journal.Record{Kind: kind, Actor: actor, Summary: f.title()}, note); err != nil {
		return err
	}
	id := f.Change
	if f.Change = ""; kind == KindAccepted {
		f.accepted = f.proposed
	}
	return runs.CloseWait(tx, id, "", system)
}

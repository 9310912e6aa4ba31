// Package files keeps the originals that are sent to bots, and the hand-offs in which
// a person chooses them.
//
// An original is stored under its id, never under a name that a caller gave, and is
// on disk before anyone is told so. The store says which bytes count: whatever else is
// in the folder is left over, and is deleted. A link is worked out whenever it is
// needed, and so is never stored.
package files

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
)

// The entries that this package writes.
const (
	KindUploaded  journal.Kind = "file.uploaded"
	KindRemoved   journal.Kind = "file.removed"
	KindDeleted   journal.Kind = "file.deleted"
	KindWanted    journal.Kind = "files.wanted"
	KindSubmitted journal.Kind = "files.submitted"
	KindDeclined  journal.Kind = "files.declined"
	KindExpired   journal.Kind = "files.expired"
	KindContinued journal.Kind = "files.continued"
)

// The limits.
const (
	MaxSize = 25 << 20
	// MaxFiles is how many go with one message.
	MaxFiles = 5
	MaxAudio = 30 * time.Minute
	// MaxUnused is how many files one principal may have that no run has been given.
	MaxUnused = 200
	// LinkLife is the longest that any link works.
	LinkLife = 30 * time.Minute
	// KeepUnused is how long an upload waits for a run, and KeepUsed how long it outlasts the start of its last.
	KeepUnused = 24 * time.Hour
	KeepUsed   = 30 * 24 * time.Hour
)

// Options is what the files work with.
type Options struct {
	Journal *journal.Journal
	// Dir is the folder of the originals, and Work that of the bots' folders, which hold copies.
	Dir, Work string
	// Likeness is a keyed hash, which makes a link's credential.
	Likeness func(parts ...string) gate.Digest
	// Site returns where the pages are, and whether they are served.
	Site func() (string, bool)
	// ExpireAfter returns how long any wait lasts. No link outlasts that.
	ExpireAfter func() time.Duration
	// Reviewer is who sits at the desk, as the journal names them.
	Reviewer string
}

// Files is the side that agents and links reach.
type Files struct {
	Options
	// arriving holds the ids whose bytes are being written.
	arriving sync.Map
}

// New returns the two sides of the files.
func New(o Options) (*Files, *Desk) {
	f := &Files{Options: o}
	return f, &Desk{f}
}

// state is how far a file has come.
type state string

const (
	// awaited has no bytes yet, and received has bytes that passed every check.
	awaited  state = "awaited"
	received state = "received"
	// chosen is in a hand-off that the person may yet change, so the caller cannot use or read it.
	chosen   state = "chosen"
	uploaded state = "uploaded"
	// deleted is remembered only as the source of a run.
	deleted state = "deleted"
)

// File is an original, or the promise of one.
type File struct {
	ID string
	Description
	state state
	owner
	// request is the caller's own id for an upload, and handOff the id of the one that it came by.
	request, handOff string
	// chooser is that of the Selection that added it.
	chooser string
	// promise is the description as it was first given.
	promise string
	// refusal is why the last bytes that were sent did not pass.
	refusal string
}

// Description is what a caller says of a file. Once the bytes have come it is what they are.
type Description struct {
	Name, MediaType string
	Size            int64
	// SHA256 is in hexadecimal. A caller may leave it and MediaType out.
	SHA256 string
}

// owner is whose a file or a hand-off is.
type owner struct {
	principal caller.Principal
	// folder scopes the caller's own ids, and project is the bot's.
	folder, project string
}

func (o owner) shows(c caller.Caller) bool {
	return o.principal == c.Principal && c.Sees(o.project)
}

const fileColumns = "id, name, media_type, size, sha256, state, principal, folder, project, request_id, handoff_id, chooser, promise, refusal"

// Columns implements journal.Row.
func (f *File) Columns() []any {
	return []any{&f.ID, &f.Name, &f.MediaType, &f.Size, &f.SHA256, &f.state, &f.principal, &f.folder, &f.project, &f.request, &f.handOff, &f.chooser, &f.promise, &f.refusal}
}

// Uploaded reports whether the file is whole and checked, and nothing more is owed for it.
func (f File) Uploaded() bool { return f.state != awaited && f.state != received }

// Received reports whether the bytes have come.
func (f File) Received() bool { return f.state != awaited }

func (f File) String() string { return fmt.Sprintf("%s (%s, %s)", f.Name, f.MediaType, Size(f.Size)) }

// Size writes a number of bytes for people.
func Size(n int64) string {
	switch {
	case n < 1<<10:
		return fmt.Sprintf("%d B", n)
	case n < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
}

func (f File) note(tx *journal.Tx, kind journal.Kind, actor string) error {
	tx.Notify(f.handOff)
	_, err := tx.Append(journal.Record{Kind: kind, Actor: actor, Thread: f.handOff, Summary: f.String(), Data: struct {
		ID     string `json:"file"`
		Name   string `json:"name"`
		Type   string `json:"media_type"`
		Size   int64  `json:"bytes"`
		SHA256 string `json:"sha256,omitempty"`
	}{f.ID, f.Name, f.MediaType, f.Size, f.SHA256}})
	return err
}

func filesWhere(ctx context.Context, q journal.Querier, condition string, args ...any) ([]File, error) {
	return journal.All[File](ctx, q, "SELECT "+fileColumns+" FROM files WHERE "+condition+" ORDER BY number", args...)
}

func load(ctx context.Context, q journal.Querier, id string) (File, error) {
	found, err := filesWhere(ctx, q, "id = ?", journal.TidyID(id))
	if len(found) == 0 {
		return File{}, cmp.Or(err, unknownFile(id))
	}
	return found[0], nil
}

func unknownFile(id string) error {
	return fault.Unknown.Errorf("unknown fileId %.40q: use the id that file_upload or a submitted file_request returned. An unused upload is deleted after %.0f hours",
		id, KeepUnused.Hours())
}

func (f File) errDeleted() error {
	return fault.Unknown.Errorf("%s has been deleted, %.0f days after its last run: upload it again", f.Name, KeepUsed.Hours()/24)
}

func own(ctx context.Context, q journal.Querier, c caller.Caller, id string) (File, error) {
	file, err := load(ctx, q, id)
	switch {
	case err != nil:
		return File{}, err
	case !file.shows(c) || (file.handOff != "" && file.state != uploaded && file.state != deleted):
		return File{}, unknownFile(id)
	case file.state == deleted:
		return File{}, file.errDeleted()
	}
	return file, nil
}

// Get returns one of the caller's files.
func (f *Files) Get(ctx context.Context, c caller.Caller, id string) (File, error) {
	return own(ctx, f.Journal, c, id)
}

// Sources returns the files that a run was given, whoever they belong to.
func (f *Files) Sources(ctx context.Context, ids []string) (all []File, err error) {
	for _, id := range ids {
		file, err := load(ctx, f.Journal, id)
		if err != nil {
			return nil, err
		}
		all = append(all, file)
	}
	return all, nil
}

// Open opens an original, whoever it belongs to.
func (f *Files) Open(ctx context.Context, id string) (*os.File, error) {
	file, err := load(ctx, f.Journal, id)
	switch {
	case err != nil:
		return nil, err
	case file.state == deleted:
		return nil, file.errDeleted()
	}
	return os.Open(f.path(file.ID))
}

func (f *Files) path(id string) string { return filepath.Join(f.Dir, id) }

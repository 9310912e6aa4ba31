package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

func takesFiles(bot config.Bot) error {
	if !bot.Attachments {
		return fault.Forbidden.Errorf("the bot %s takes no files: its owner can set attachments = true in %s/%[1]s.toml", bot.ID, config.BotsDir)
	}
	return nil
}

// ErrTooMany is the refusal of one file more than MaxFiles.
var ErrTooMany = fault.TooLarge.Errorf("a message takes at most %d files: leave one out, or send it with the next message", MaxFiles)

// checked returns a description as it is stored, unless no such file could be taken.
func (d Description) checked(mask func(string) string) (Description, error) {
	if strings.TrimSpace(d.Name) == "" {
		return d, errors.New("name is required")
	}
	d.Name, d.MediaType, d.SHA256 = cleanName(mask(d.Name)), essence(d.MediaType), strings.ToLower(strings.TrimSpace(d.SHA256))
	_, _, badType := mime.ParseMediaType(d.MediaType)
	switch digest, badDigest := hex.DecodeString(d.SHA256); {
	case d.Size <= 0:
		return d, fmt.Errorf("%s is empty: a file's size must be 1 byte or more", d.Name)
	case d.Size > MaxSize:
		return d, fault.TooLarge.Errorf("%s is %d bytes, over the limit of %d MiB a file: send a smaller one", d.Name, d.Size, MaxSize>>20)
	case d.MediaType != "" && (badType != nil || !strings.Contains(d.MediaType, "/") || len(d.MediaType) > longestName):
		return d, fmt.Errorf("mediaType %.80q is not one such as application/pdf", d.MediaType)
	case d.SHA256 != "" && (badDigest != nil || len(digest) != sha256.Size):
		return d, errors.New("sha256 must be 64 hexadecimal digits, or be left out")
	}
	return d, nil
}

// Begin announces a file. The same request again is the same file, as it now stands.
func (f *Files) Begin(ctx context.Context, c caller.Caller, bot config.Bot, request string, d Description) (file File, err error) {
	d, err = d.checked(f.Journal.Mask)
	if err = cmp.Or(takesFiles(bot), runs.CheckName("requestId", request), err); err != nil {
		return file, err
	}
	err = f.Journal.Write(func(tx *journal.Tx) error {
		file = File{Description: d, owner: owner{c.Principal, tx.Mask(c.Project), bot.Project}, request: tx.Mask(request)}
		file.promise = fmt.Sprintf("%q %s %d %s", d.Name, d.MediaType, d.Size, d.SHA256)
		earlier, err := filesWhere(ctx, tx, "request_id <> '' AND principal = ? AND folder = ? AND request_id = ?", file.principal, file.folder, file.request)
		switch {
		case err != nil:
			return err
		case len(earlier) == 0:
			return file.insert(ctx, tx)
		case earlier[0].promise != file.promise || !earlier[0].shows(c):
			return fault.Conflict.Errorf("requestId %.80q is an earlier upload with another name, type, size or digest: another file takes a new requestId", file.request)
		}
		file = earlier[0]
		return nil
	})
	return file, err
}

func (f *File) insert(ctx context.Context, tx *journal.Tx) error {
	unused, err := journal.Value[int](ctx, tx, "SELECT count(*) FROM files WHERE NOT used AND principal = ?", f.principal)
	if err == nil && unused >= MaxUnused {
		err = fault.TooMany.Errorf("the limit of %d unused uploads per principal is reached: send some to a bot, or wait %.0f hours for them to be deleted",
			MaxUnused, KeepUnused.Hours())
	}
	if err != nil {
		return err
	}
	if f.ID, err = tx.NewID(ctx, "FIL", "SELECT 1 FROM files WHERE id = ?"); err != nil {
		return err
	}
	f.state = awaited
	return tx.Exec("INSERT INTO files ("+fileColumns+", used, keep_until) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', 0, ?)", f.ID, f.Name, f.MediaType,
		f.Size, f.SHA256, f.state, f.principal, f.folder, f.project, f.request, f.handOff, f.chooser, f.promise, journal.Time{Time: tx.Now.Add(KeepUnused)})
}

// Finalize makes a file whose bytes have come one that a run can be given. It may be repeated.
func (f *Files) Finalize(ctx context.Context, c caller.Caller, id string) (file File, err error) {
	err = f.Journal.Write(func(tx *journal.Tx) error {
		switch file, err = own(ctx, tx, c, id); {
		case err != nil || file.state == uploaded:
			return err
		case file.refusal != "":
			return fault.Conflict.Errorf("the bytes that were sent were refused: %s", file.refusal)
		case file.state == awaited:
			return fault.Conflict.Errorf("the bytes of %s have not come: PUT them to its uploadUrl first. file_retry gives a fresh one", file.Name)
		}
		file.state = uploaded
		return cmp.Or(file.note(tx, KindUploaded, c.Name()), tx.Exec("UPDATE files SET state = ? WHERE id = ?", file.state, file.ID))
	})
	return file, err
}

// Tidy returns ids as they are stored, each once.
func Tidy(ids []string) (tidy []string) {
	for _, id := range ids {
		// One over the limit is enough to be refused.
		if id = journal.TidyID(id); !slices.Contains(tidy, id) && len(tidy) <= MaxFiles {
			tidy = append(tidy, id)
		}
	}
	return tidy
}

// Attach checks that a caller may give some files to a bot, and keeps them for its run. The ids are Tidy.
func Attach(ctx context.Context, tx *journal.Tx, c caller.Caller, bot config.Bot, ids []string) error {
	if len(ids) > MaxFiles {
		return cmp.Or(takesFiles(bot), ErrTooMany)
	}
	for _, id := range ids {
		file, err := own(ctx, tx, c, id)
		if err = cmp.Or(takesFiles(bot), err); err != nil {
			return err
		}
		if file.state != uploaded {
			return fault.Conflict.Errorf("%s (%s) is still pending: send its bytes, then call file_finalize", id, file.Name)
		}
		if err := tx.Exec("UPDATE files SET used = 1, keep_until = ? WHERE id = ?", journal.Time{Time: tx.Now.Add(KeepUsed)}, id); err != nil {
			return err
		}
	}
	return nil
}

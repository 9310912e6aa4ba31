package files

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/places"
)

// Receive takes the bytes of a file that Begin announced. If they do not pass, others
// may be sent. Once some have passed they never change, and the same again do no harm.
func (f *Files) Receive(ctx context.Context, file File, body io.Reader) (File, error) {
	if _, busy := f.arriving.LoadOrStore(file.ID, nil); busy {
		return file, fault.Conflict.Errorf("%s is being sent already: wait for that to end", file.Name)
	}
	defer f.arriving.Delete(file.ID)
	file, err := load(ctx, f.Journal, file.ID)
	if err != nil {
		return file, err
	}
	if file.Received() {
		if _, err := pour(io.Discard, body, file.Description); err != nil {
			return file, fault.Conflict.Errorf("%s has been sent already, with other bytes: another file takes a new file_upload", file.Name)
		}
		return file, nil
	}
	stored, err := f.store(ctx, file, body, func(tx *journal.Tx, stored *File) error { return stored.save(tx, received) })
	if err != nil {
		return file, errors.Join(err, f.Journal.Write(func(tx *journal.Tx) error {
			return tx.Exec("UPDATE files SET refusal = ? WHERE id = ?", tx.Excerpt(err.Error()), file.ID)
		}))
	}
	return stored, nil
}

// store writes and checks an awaited file's bytes, and then has record say so. After a failure none are left.
func (f *Files) store(ctx context.Context, file File, body io.Reader, record func(*journal.Tx, *File) error) (_ File, err error) {
	if file.Description, err = f.write(ctx, file, body); err == nil {
		err = f.Journal.Write(func(tx *journal.Tx) error {
			if _, err := load(ctx, tx, file.ID); errors.Is(err, fault.Unknown) {
				return fault.Conflict.Errorf("%s was removed while it was being sent", file.Name)
			} else if err != nil {
				return err
			}
			return record(tx, &file)
		})
	}
	if err != nil {
		_ = os.Remove(f.path(file.ID))
	}
	return file, err
}

func (f *File) save(tx *journal.Tx, s state) error {
	f.state, f.refusal = s, ""
	return tx.Exec("UPDATE files SET state = ?, media_type = ?, sha256 = ?, refusal = '' WHERE id = ?", s, f.MediaType, f.SHA256, f.ID)
}

// write returns what the bytes really are, once they are on disk.
func (f *Files) write(ctx context.Context, file File, body io.Reader) (d Description, err error) {
	d = file.Description
	out, err := os.OpenFile(f.path(file.ID), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return d, fmt.Errorf("store %s: %w", d.Name, err)
	}
	defer out.Close()
	if d.SHA256, err = pour(writeBehind(out), body, d); err != nil {
		return d, err
	}
	if d.MediaType, err = identify(ctx, out, d); err != nil {
		return d, err
	}
	if err := cmp.Or(out.Sync(), places.SyncFolder(f.Dir)); err != nil {
		return d, fmt.Errorf("store %s: %w", d.Name, err)
	}
	return d, nil
}

// pour copies a body that must have the size that was said, and the digest if one was. It returns the digest.
func pour(to io.Writer, body io.Reader, said Description) (string, error) {
	sum := sha256.New()
	// The network gives pieces of any size, and a file system takes whole blocks faster.
	blocks := bufio.NewWriterSize(io.MultiWriter(to, sum), 256<<10)
	n, err := blocks.ReadFrom(io.LimitReader(body, said.Size+1))
	err = cmp.Or(err, blocks.Flush())
	digest := hex.EncodeToString(sum.Sum(nil))
	switch onDisk, _ := errors.AsType[*fs.PathError](err); {
	case onDisk != nil:
		return "", fmt.Errorf("copy %s: %w", said.Name, fault.OfDisk(onDisk.Err))
	case n > said.Size:
		return "", fault.TooLarge.Errorf("%s was said to be %d bytes, but more came: send exactly the original", said.Name, said.Size)
	case n < said.Size:
		return "", fmt.Errorf("%s was said to be %d bytes, but only %d came: send it again, whole", said.Name, said.Size, n)
	case said.SHA256 != "" && said.SHA256 != digest:
		return "", fmt.Errorf("%s was said to have the SHA-256 %s, but what came has %s: send the original bytes", said.Name, said.SHA256, digest)
	}
	return digest, nil
}

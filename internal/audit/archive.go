package audit

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/places"
)

// An archive is the JSON Lines export of a stretch of the journal, compressed. The
// names sort in the order of the chain.
const archiveName, archivePattern = "journal-%012d-%012d.jsonl.gz", "journal-*.jsonl.gz"

const unfinishedPattern = ".unfinished-*"

// Archive writes the stored entries up to one into a new file in dir. It returns only
// once that is on disk and has been read back as an unbroken chain. Only one may run at a time.
func Archive(ctx context.Context, r *journal.Reader, dir string, upTo int64) (path string, chain *journal.Chain, err error) {
	from, err := r.Checkpoint(ctx)
	if err = cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return "", nil, err
	}
	abandoned, _ := fs.Glob(os.DirFS(dir), unfinishedPattern) // by a prune that was killed
	for _, name := range abandoned {
		_ = os.Remove(filepath.Join(dir, name))
	}
	f, err := os.CreateTemp(dir, unfinishedPattern)
	if err != nil {
		return "", nil, err
	}
	defer os.Remove(f.Name())
	packed, _ := gzip.NewWriterLevel(f, gzip.BestSpeed)
	if err := errors.Join(WriteJSONLines(packed, r.Scan(ctx, journal.Filter{Before: upTo + 1})), packed.Close(), f.Sync(), f.Close()); err != nil {
		return "", nil, fmt.Errorf("write the archive in %s: %w", dir, err)
	}
	chain = journal.NewChain(from)
	if err = chain.AddAll(readArchive(f.Name())); err == nil && chain.To.Seq != upTo {
		err = &journal.Break{Seq: chain.To.Seq + 1, Cause: "it is missing"}
	}
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(dir, fmt.Sprintf(archiveName, from.Seq+1, upTo))
	if err := os.Rename(f.Name(), path); err != nil {
		return "", nil, err
	}
	return path, chain, places.SyncFolder(dir)
}

func readArchive(path string) Entries {
	return func(yield func(journal.Entry, error) bool) {
		fail := func(err error) { yield(journal.Entry{}, fmt.Errorf("%s: %w", filepath.Base(path), err)) }
		f, err := os.Open(path)
		if err != nil {
			fail(err)
			return
		}
		defer f.Close()
		unpacked, err := gzip.NewReader(bufio.NewReader(f))
		if err != nil {
			fail(err)
			return
		}
		for lines := jsontext.NewDecoder(unpacked); ; {
			var l line
			err := json.UnmarshalDecode(lines, &l)
			if errors.Is(err, io.EOF) {
				return
			}
			e, fault := l.entry()
			if err = cmp.Or(err, fault); err != nil {
				fail(err)
				return
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

func (l line) entry() (e journal.Entry, err error) {
	e = journal.Entry{Seq: l.Seq, Version: l.Version, Kind: l.Kind, Actor: l.Actor, Run: l.Run, Thread: l.Thread, Summary: l.Summary, Data: string(l.Data)}
	// A hash that cannot be read is zeros, which the chain reports at this entry.
	digest, _ := hex.DecodeString(l.BodyDigest)
	hash, _ := hex.DecodeString(l.Hash)
	e.At.Time, err = time.Parse(timeFormat, l.At)
	return e, errors.Join(err, e.BodyDigest.Scan(digest), e.Hash.Scan(hash))
}

// VerifyWithArchives is journal.Reader.Verify for the archives in dir and then the
// store, as one chain. If the oldest archives are gone, it starts at the first entry that is left.
func VerifyWithArchives(ctx context.Context, r *journal.Reader, dir string, earlier ...journal.Head) (*journal.Chain, error) {
	for {
		checkpoint, err := r.Checkpoint(ctx)
		if err != nil {
			return nil, err
		}
		chain, err := verifyFrom(ctx, r, checkpoint, dir, earlier)
		if now, unread := r.Checkpoint(ctx); err == nil || unread != nil || now == checkpoint { // or else it is being pruned
			return chain, err
		}
	}
}

func verifyFrom(ctx context.Context, r *journal.Reader, checkpoint journal.Head, dir string, earlier []journal.Head) (*journal.Chain, error) {
	names, _ := fs.Glob(os.DirFS(dir), archivePattern)
	if len(names) == 0 && checkpoint.Seq > 0 {
		return nil, fmt.Errorf("there is no archive in %s: name their folder with --archives=FOLDER", dir)
	}
	chain := journal.NewChain(journal.Head{}, earlier...)
	for _, name := range names {
		for e, err := range readArchive(filepath.Join(dir, name)) {
			switch {
			case err != nil:
			case e.Seq > checkpoint.Seq: // a prune that was cut short has archived more than it deleted
			case chain.To.Seq == 0 && e.Seq > 1:
				chain = journal.NewChain(journal.Head{Seq: e.Seq, Hash: e.Hash}, earlier...)
			case e.Seq > chain.To.Seq:
				err = chain.Add(&e)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if chain.To != checkpoint {
		return nil, &journal.Break{Seq: chain.To.Seq + 1, Cause: fmt.Sprintf("the archives do not lead to entry %d, which the store follows", checkpoint.Seq)}
	}
	return chain, r.Continue(ctx, chain)
}

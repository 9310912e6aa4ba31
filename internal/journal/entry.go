package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// Kind names what an entry records, such as "request.approved".
type Kind string

// Entry is one link of the chain.
type Entry struct {
	Seq     int64
	Version int
	At      Time
	Kind    Kind
	// Actor is who made the change.
	Actor string
	// Run and Thread are the ids that the entry belongs to, or empty.
	Run, Thread string
	// Summary is one short line for lists.
	Summary string
	// Data is a JSON object. Listings leave it empty; Get and Scan fill it.
	Data string

	BodyDigest, Hash Hash
}

const (
	headerColumns = "seq, version, at, kind, actor, run_id, thread_id, body_digest, hash, summary"
	listColumns   = headerColumns + ", ''"
	fullColumns   = headerColumns + ", data"
)

// Columns implements Row.
func (e *Entry) Columns() []any {
	return []any{&e.Seq, &e.Version, &e.At, (*string)(&e.Kind), &e.Actor, &e.Run, &e.Thread, &e.BodyDigest, &e.Hash, &e.Summary, &e.Data}
}

// Decode reads the entry's data into v.
func (e Entry) Decode(v any) error {
	if err := json.Unmarshal([]byte(e.Data), v); err != nil {
		return fmt.Errorf("read journal entry %d: %w", e.Seq, err)
	}
	return nil
}

// headerVersion is the layout that link hashes. It is hashed itself, so a later
// layout can join the same chain.
const headerVersion = 1

// hasher reuses one buffer for a run of entries.
type hasher struct{ buf []byte }

func (h *hasher) body(e *Entry) Hash {
	h.buf = appendText(appendText(h.buf[:0], e.Summary), e.Data)
	return sha256.Sum256(h.buf)
}

// link hashes the header, which holds the body's digest and not the body.
func (h *hasher) link(previous Hash, e *Entry) Hash {
	b := binary.BigEndian.AppendUint64(h.buf[:0], uint64(e.Version))
	b = append(b, previous[:]...)
	b = binary.BigEndian.AppendUint64(b, uint64(e.Seq))
	b = binary.BigEndian.AppendUint64(b, uint64(e.At.UnixMicro()))
	for _, text := range [...]string{string(e.Kind), e.Actor, e.Run, e.Thread} {
		b = appendText(b, text)
	}
	b = append(b, e.BodyDigest[:]...)
	h.buf = b
	return sha256.Sum256(b)
}

// release drops a buffer that one large entry has grown.
func (h *hasher) release() {
	if cap(h.buf) > 64<<10 {
		h.buf = nil
	}
}

func appendText(b []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint64(b, uint64(len(text))), text...)
}

// Hash is a SHA-256 sum.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Scan implements sql.Scanner. A value of the wrong size reads as zeros, which
// Verify then reports at its entry.
func (h *Hash) Scan(src any) error {
	*h = Hash{}
	if b, ok := src.([]byte); ok && len(b) == len(h) {
		copy(h[:], b)
	}
	return nil
}

// Head names an entry and, through its hash, everything before it.
type Head struct {
	Seq  int64
	Hash Hash
}

// Columns implements Row.
func (h *Head) Columns() []any { return []any{&h.Seq, &h.Hash} }

func (h Head) String() string { return fmt.Sprintf("%d:%s", h.Seq, h.Hash) }

// ParseHead reads what Head.String wrote.
func ParseHead(s string) (Head, error) {
	number, sum, _ := strings.Cut(strings.TrimSpace(s), ":")
	seq, seqErr := strconv.ParseInt(number, 10, 64)
	hash, hashErr := hex.DecodeString(sum)
	if seqErr != nil || hashErr != nil || seq < 0 || len(hash) != len(Hash{}) {
		return Head{}, fmt.Errorf("%q is not a head: expected a number, a colon and 64 hex digits, as `gatehouse audit verify` prints", s)
	}
	return Head{seq, Hash(hash)}, nil
}

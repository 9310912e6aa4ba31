package journal

import (
	"context"
	"fmt"
)

// Break is the first place at which the chain does not hold.
type Break struct {
	Seq   int64
	Cause string
}

func (b *Break) Error() string {
	return fmt.Sprintf("the journal is broken at entry %d: %s", b.Seq, b.Cause)
}

// Verified is a stretch of chain that holds: everything after From, up to To.
type Verified struct{ From, To Head }

// Verify recomputes the chain from its checkpoint, in constant memory, and
// returns a *Break for a changed, dropped or reordered entry. A chain cannot
// show that its own end was cut off or that it was rewritten whole; a head
// noted earlier does, and each one given must still be part of it.
func (r *Reader) Verify(ctx context.Context, earlier ...Head) (Verified, error) {
	from, err := readCheckpoint(ctx, r)
	if err != nil {
		return Verified{}, err
	}
	var h hasher
	head := from
	if err := compare(head, earlier); err != nil {
		return Verified{}, err
	}
	for e, err := range r.Scan(ctx, Filter{After: -1 << 63}) {
		switch {
		case err != nil:
			return Verified{}, fmt.Errorf("read the journal after entry %d: %w", head.Seq, err)
		case e.Seq <= head.Seq:
			return Verified{}, &Break{e.Seq, "it stands before the checkpoint"}
		case e.Seq != head.Seq+1:
			return Verified{}, &Break{head.Seq + 1, fmt.Sprintf("it is missing (the next is %d)", e.Seq)}
		case e.Version != headerVersion:
			return Verified{}, &Break{e.Seq, fmt.Sprintf("its header has the unknown version %d", e.Version)}
		case h.body(&e) != e.BodyDigest:
			return Verified{}, &Break{e.Seq, "its content was changed"}
		case h.link(head.Hash, &e) != e.Hash:
			return Verified{}, &Break{e.Seq, "it was changed or moved, or does not follow the entry before it"}
		}
		head = Head{e.Seq, e.Hash}
		if err := compare(head, earlier); err != nil {
			return Verified{}, err
		}
	}
	for _, noted := range earlier {
		if noted.Seq > head.Seq {
			return Verified{}, &Break{head.Seq + 1, fmt.Sprintf("the end was cut off (it once reached entry %d)", noted.Seq)}
		}
		if noted.Seq < from.Seq {
			return Verified{}, &Break{noted.Seq, fmt.Sprintf("it is gone (the chain now starts after entry %d)", from.Seq)}
		}
	}
	return Verified{from, head}, nil
}

func compare(head Head, earlier []Head) error {
	for _, noted := range earlier {
		if noted.Seq == head.Seq && noted != head {
			return &Break{head.Seq, "it differs from the head that was given, so it or an earlier entry was rewritten"}
		}
	}
	return nil
}

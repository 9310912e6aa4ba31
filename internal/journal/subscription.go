package journal

import (
	"context"
	"time"
)

// gather is how long a subscriber lingers after a wake-up. A burst then comes as
// one batch, and a verdict's reply does not compete with its onlookers for the
// processor.
const gather = 2 * time.Millisecond

// Subscription is a cursor on the journal and a wake-up. A slow subscriber
// falls behind and catches up; it never blocks a writer or misses an entry.
type Subscription struct {
	journal *Journal
	cursor  int64
	wake    chan struct{}
}

// Subscribe follows the journal from the entry after the given one.
func (j *Journal) Subscribe(after int64) *Subscription {
	s := &Subscription{journal: j, cursor: after, wake: make(chan struct{}, 1)}
	s.signal() // there may be entries to read already
	j.mu.Lock()
	defer j.mu.Unlock()
	j.subs[s] = struct{}{}
	return s
}

// Next blocks until there are entries past the cursor, and hands up to n of them
// to use, in order and without their data. The cursor moves only if use succeeds.
func (s *Subscription) Next(ctx context.Context, n int, use func([]Entry) error) error {
	for {
		select {
		case <-s.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
		time.Sleep(gather)
		entries, err := s.journal.List(ctx, Filter{After: s.cursor}, Oldest, n)
		if err == nil && len(entries) == 0 {
			continue
		}
		if err == nil {
			err = use(entries)
		}
		if err != nil || len(entries) == n {
			s.signal()
		}
		if err == nil {
			s.cursor = entries[len(entries)-1].Seq
		}
		return err
	}
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	delete(s.journal.subs, s)
}

func (s *Subscription) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (j *Journal) wake() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for s := range j.subs {
		s.signal()
	}
}

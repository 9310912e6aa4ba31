package journal

import "context"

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

// Next blocks until there are entries past the cursor, and returns up to n of
// them in order, without their data.
func (s *Subscription) Next(ctx context.Context, n int) ([]Entry, error) {
	for {
		select {
		case <-s.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		entries, err := s.journal.List(ctx, Filter{After: s.cursor}, Oldest, n)
		if err != nil || len(entries) == n {
			s.signal()
		}
		if err != nil {
			return nil, err
		}
		if len(entries) > 0 {
			s.cursor = entries[len(entries)-1].Seq
			return entries, nil
		}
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

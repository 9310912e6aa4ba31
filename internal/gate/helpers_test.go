package gate_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/places"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/redact"
)

const (
	secret = "sk_live_51Hx9Zq"
	rules  = `
[[rule]]
name = "small"
tool = "refund"
when = [{ key = "amount", min = 0, max = 100 }]
then = "allow"
limit = { count = 5, per = "1h" }

[[rule]]
name = "huge"
tool = "refund"
when = [{ key = "amount", min = 10000 }]
then = "deny"
reason = "Ask finance."
`
)

var agent = caller.Caller{Principal: caller.Local, Project: "/shop", Agent: "tester"}

// world is a gate on a real store, with a clock that can jump ahead.
type world struct {
	*testing.T
	*gate.Gate
	desk    *gate.Desk
	journal *journal.Journal
	home    places.Home
	skipped atomic.Int64
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, home: places.HomeIn(t.TempDir())}
	parsed, err := policy.Parse(rules)
	w.must(err)
	w.journal, err = journal.Open(t.Context(), w.home.Store(), journal.Options{
		Masker: redact.New([]redact.Secret{{Name: "STRIPE_KEY", Value: secret}}),
		Now:    func() time.Time { return time.Now().Add(time.Duration(w.skipped.Load())) },
	})
	w.must(err)
	t.Cleanup(func() { w.must(w.journal.Close()) })
	w.Gate, w.desk, err = gate.Open(w.journal, gate.Options{
		KeyFile: w.home.Key(), HeldDir: w.home.Held(), Reviewer: "person:tester",
		Terms: func() (gate.Terms, error) { return gate.Terms{Rules: parsed, ExpireAfter: 12 * time.Hour}, nil },
	})
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) pass(d time.Duration) { w.skipped.Add(int64(d)) }

func object(text string) payload.Payload {
	p, err := payload.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return p
}

func refund(json string) gate.Proposal {
	return gate.Proposal{Task: "task", Tool: "refund", Subject: "Refund", Payload: object(json)}
}

func (w *world) ask(json string) gate.Request {
	w.Helper()
	r, err := w.Submit(w.Context(), agent, refund(json))
	w.must(err)
	return r
}

func (w *world) revise(r gate.Request, id, json string) gate.Request {
	w.Helper()
	r, err := w.Revise(w.Context(), agent, r.Thread, id, refund(json))
	w.must(err)
	return r
}

// hear tells the agent where the request stands.
func (w *world) hear(r gate.Request) gate.Decision {
	w.Helper()
	r, err := w.Find(w.Context(), agent, r.Thread, "")
	w.must(err)
	d, receipt, err := w.Deliver(w.Context(), agent, r)
	w.must(err)
	receipt(true)
	return d
}

func (w *world) approve(r gate.Request) (token string) {
	w.Helper()
	w.must(w.desk.Approve(w.Context(), r.Seen()))
	return w.hear(r).Token
}

func (w *world) validate(token string) gate.Validation {
	w.Helper()
	v, err := w.Validate(w.Context(), agent, "task", token, payload.Payload{})
	w.must(err)
	return v
}

// race runs f in n goroutines at once, and counts the true results.
func race(n int, f func(i int) bool) (wins int) {
	start, results := make(chan struct{}), make(chan bool)
	for i := range n {
		go func() { <-start; results <- f(i) }()
	}
	close(start)
	for range n {
		if <-results {
			wins++
		}
	}
	return wins
}

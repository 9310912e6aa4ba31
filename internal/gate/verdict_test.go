package gate_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/runs"
)

func TestAVerdictIsOnDiskBeforeAnyoneHearsIt(t *testing.T) {
	w := newWorld(t)
	other, err := journal.OpenReader(t.Context(), w.home.Store())
	w.must(err)
	defer other.Close()
	for i := range 100 {
		r := w.ask(fmt.Sprintf(`{"amount":%d}`, 200+i))
		go func() { _ = w.desk.Approve(t.Context(), r.Seen()) }()
		_, err := w.Await(t.Context(), r, time.Minute)
		w.must(err)
		last, err := other.List(t.Context(), journal.Filter{Thread: string(r.Thread)}, journal.Newest, 1)
		if w.must(err); last[0].Kind != gate.KindApproved {
			t.Fatalf("the waiter returned while the last entry was %s", last[0].Kind)
		}
	}
}

func TestAVerdictThatCannotBeRecordedIsNoVerdict(t *testing.T) {
	w := newWorld(t)
	r := w.ask(`{"amount":400}`)
	w.must(w.journal.Write(func(tx *journal.Tx) error {
		return tx.Exec("CREATE TRIGGER disk_full BEFORE INSERT ON journal BEGIN SELECT RAISE(ABORT, 'disk is full'); END")
	}))
	if err := w.desk.Approve(t.Context(), r.Seen()); err == nil || !strings.Contains(err.Error(), "disk is full") {
		t.Errorf("approving: %v", err)
	}
	if d := w.hear(r); d.Status != gate.Pending || d.Token != "" {
		t.Errorf("the agent hears %+v", d)
	}
	if r, err := w.Submit(t.Context(), agent, refund(`{"amount":1}`)); err == nil || r.Status.Permits() {
		t.Errorf("a rule allowed without a record: %+v", r)
	}
}

func TestAVerdictOnASupersededRevisionIsRefused(t *testing.T) {
	w := newWorld(t)
	first := w.ask(`{"amount":400}`)
	w.revise(first, "rev-001", `{"amount":4000}`)
	back := w.revise(first, "rev-002", `{"amount":400}`) // the same digest, but not what was seen
	if err := w.desk.Approve(t.Context(), first.Seen()); !errors.Is(err, gate.ErrRevised) {
		t.Fatalf("got %v", err)
	}
	if w.hear(first).Status != gate.Pending || w.approve(back) == "" {
		t.Error("the refusal changed the request")
	}
}

func TestAWaiterIsNeverHandedAnotherProposalsApproval(t *testing.T) {
	w := newWorld(t)
	first := w.ask(`{"amount":400}`)
	woken := make(chan error)
	go func() { _, err := w.Await(t.Context(), first, time.Minute); woken <- err }()
	if r := w.revise(first, "rev-001", `{"amount":50}`); r.Status != gate.Allowed {
		t.Fatalf("the revision did not go through the rules: %s", r.Status)
	}
	if _, ok := errors.AsType[gate.SupersededError](<-woken); !ok {
		t.Error("the waiter for $400 was not told that it was superseded")
	}
	if _, err := w.Resume(t.Context(), agent, first.Thread, refund(`{"amount":400}`)); err == nil {
		t.Error("the thread could be resumed with the old proposal")
	}
	if again := w.ask(`{"amount":400}`); again.Thread == first.Thread {
		t.Error("a retry of $400 joined the thread that allowed $50")
	}
}

func TestOneVerdictAndItIsFinal(t *testing.T) {
	w := newWorld(t)
	r := w.ask(`{"amount":400}`)
	wins := race(40, func(i int) bool {
		if i%2 == 0 {
			return w.desk.Approve(t.Context(), r.Seen()) == nil
		}
		return w.desk.Deny(t.Context(), r.Seen(), "no") == nil
	})
	_, err := w.Revise(t.Context(), agent, r.Thread, "rev-001", refund(`{"amount":1}`))
	if _, decided := errors.AsType[gate.DecidedError](err); wins != 1 || !decided {
		t.Errorf("%d verdicts, and revising gave %v", wins, err)
	}
}

func TestARetryJoinsUntilTheVerdictHasReachedACaller(t *testing.T) {
	w := newWorld(t)
	r := w.ask(`{"amount":400,"to":"a"}`)
	joins := func() bool { return w.ask(`{"to":"a","amount":4e2}`).Thread == r.Thread }
	if !joins() {
		t.Fatal("a retry of an open request did not join it")
	}
	w.must(w.desk.Approve(t.Context(), r.Seen()))
	approved, _ := w.Find(t.Context(), agent, r.Thread, "")
	_, receipt, _ := w.Deliver(t.Context(), agent, approved)
	if receipt(false); !joins() {
		t.Fatal("a retry after a lost reply did not join")
	}
	_, receipt, _ = w.Deliver(t.Context(), agent, approved)
	// The reply has left, and its receipt has not come yet.
	if repeat := w.ask(`{"amount":400,"to":"a"}`); repeat.Status != gate.Pending || repeat.RepeatOf != r.Thread {
		t.Errorf("one approval served twice: %+v", repeat)
	}
	receipt(true)
}

func TestRevisionIDs(t *testing.T) {
	w := newWorld(t)
	r := w.revise(w.ask(`{"amount":400}`), "rev-001", `{"amount":250}`)
	if again := w.revise(r, "rev-001", `{"amount":250}`); again.Revision != 2 {
		t.Errorf("a retry made revision %d", again.Revision)
	}
	if _, err := w.Revise(t.Context(), agent, r.Thread, "rev-001", refund(`{"amount":251}`)); err == nil || !strings.Contains(err.Error(), "already used") {
		t.Errorf("the same id with other content: %v", err)
	}
	w.approve(w.revise(r, "rev-002", `{"amount":200}`))
	if r, err := w.Revise(t.Context(), agent, r.Thread, "rev-001", refund(`{"amount":250}`)); err == nil {
		t.Errorf("a late retry of rev-001 was told %s", r.Status)
	}
}

func TestAnEditIsApprovedOnlyWhenTheAgentSendsIt(t *testing.T) {
	w := newWorld(t)
	suggest := func(json string) gate.Request {
		r := w.ask(`{"amount":400,"case":"` + strings.Trim(json, `{}"`)[8:] + `"}`)
		w.must(w.desk.Suggest(t.Context(), r.Seen(), object(json)))
		if d := w.hear(r); d.Status != gate.Pending || d.Token != "" || !d.Suggested.Equal(object(json)) {
			t.Fatalf("after an edit the agent hears %+v", d)
		}
		return r
	}
	if r := w.revise(suggest(`{"amount":250}`), "1", `{"amount":250.0}`); r.Status != gate.Approved || r.DecidedBy != "person:tester" {
		t.Errorf("the edit itself: %s by %s", r.Status, r.DecidedBy)
	}
	if r := w.revise(suggest(`{"amount":20000}`), "1", `{"amount":20000}`); r.Status != gate.Blocked {
		t.Errorf("an edit that a rule denies: %s", r.Status)
	}
	if r := w.revise(w.revise(suggest(`{"amount":260}`), "1", `{"amount":300}`), "2", `{"amount":260}`); r.Status != gate.Pending {
		t.Errorf("an edit that was passed over: %s", r.Status)
	}
	otherTool := refund(`{"amount":270}`)
	otherTool.Tool = "charge"
	if r, _ := w.Revise(t.Context(), agent, suggest(`{"amount":270}`).Thread, "1", otherTool); r.Status != gate.Pending {
		t.Errorf("the edit for another tool: %s", r.Status)
	}
}

func TestOutcomesStayDistinct(t *testing.T) {
	w := newWorld(t)
	byRule, byPerson, ignored := w.ask(`{"amount":20000}`), w.ask(`{"amount":400}`), w.ask(`{"amount":500}`)
	w.must(w.desk.Deny(t.Context(), byPerson.Seen(), "Too much."))
	w.pass(12 * time.Hour)
	if err := w.desk.Approve(t.Context(), ignored.Seen()); err == nil {
		t.Error("an overdue request was approved")
	}
	for r, want := range map[gate.Request]string{
		byRule: "reject rule:huge Ask finance.", byPerson: "rejected person:tester Too much.", ignored: "expired gatehouse Nobody decided in time.",
	} {
		if d := w.hear(r); fmt.Sprint(d.Status, " ", d.DecidedBy, " ", d.Message, d.Token) != want {
			t.Errorf("got %+v, want %s", d, want)
		}
	}
}

func TestRacingRequestsCannotOverrunALimit(t *testing.T) {
	w := newWorld(t)
	allowed := race(50, func(i int) bool {
		r, _ := w.Submit(t.Context(), agent, refund(fmt.Sprintf(`{"amount":%d}`, i)))
		return r.Status == gate.Allowed
	})
	w.pass(time.Hour)
	if later := w.ask(`{"amount":99}`); allowed != 5 || later.Status != gate.Allowed {
		t.Errorf("%d allowed, and an hour later %s", allowed, later.Status)
	}
}

func TestAPrincipalSeesOnlyItsOwn(t *testing.T) {
	w := newWorld(t)
	r := w.ask(`{"amount":400}`)
	stranger := caller.Caller{Principal: "ci", Project: agent.Project}
	_, findErr := w.Find(t.Context(), stranger, r.Thread, "")
	_, reviseErr := w.Revise(t.Context(), stranger, r.Thread, "1", refund(`{}`))
	if unknown := (gate.UnknownThreadError{Thread: r.Thread}); !errors.Is(findErr, unknown) || !errors.Is(reviseErr, unknown) {
		t.Errorf("got %v and %v", findErr, reviseErr)
	}
	if _, err := w.Find(t.Context(), caller.Caller{Principal: caller.Local, Project: "/other"}, "", "task"); err == nil {
		t.Error("a task id reached across folders")
	}
	if v, _ := w.Validate(t.Context(), stranger, "task", w.approve(r), object(`{"amount":400}`)); v.Reason != gate.TokenUnknown || v.Thread != "" {
		t.Errorf("a stranger's validation: %+v", v)
	}
}

func TestAnInstantDeciderWakesEveryWaiter(t *testing.T) {
	w := newWorld(t)
	const waiters = 10_000
	ctx, stop := context.WithCancel(t.Context())
	var decider sync.WaitGroup
	defer decider.Wait()
	defer stop()
	sub := w.journal.Subscribe(0)
	defer sub.Close()
	decider.Go(func() {
		for ctx.Err() == nil {
			_ = sub.Next(ctx, 512, func(entries []journal.Entry) error {
				for _, e := range entries {
					if e.Kind == gate.KindOpened {
						decider.Go(func() {
							r, _ := w.Find(ctx, agent, gate.ThreadID(e.Thread), "")
							_ = w.desk.Approve(ctx, r.Seen())
						})
					}
				}
				return nil
			})
		}
	})
	woken := race(waiters, func(i int) bool {
		r, err := w.Submit(ctx, agent, refund(fmt.Sprintf(`{"amount":400,"n":%d}`, i)))
		if err == nil {
			r, err = w.Await(ctx, r, 5*time.Minute)
		}
		return err == nil && r.Status == gate.Approved
	})
	if woken != waiters {
		t.Errorf("%d of %d waiters got their verdict", woken, waiters)
	}
}

func TestTheLimitOnOpenWaitsRefusesCleanly(t *testing.T) {
	w := newWorld(t)
	first := w.ask(`{"amount":400}`)
	w.must(w.journal.Write(func(tx *journal.Tx) (err error) {
		for i := 1; i < runs.MaxWaits && err == nil; i++ {
			err = runs.OpenWait(tx, runs.Wait{ID: fmt.Sprint(i), Principal: agent.Principal})
		}
		return err
	}))
	if _, err := w.Submit(t.Context(), agent, refund(`{"amount":401}`)); err == nil || !strings.Contains(err.Error(), "limit of 10000 open waits") {
		t.Fatalf("got %v", err)
	}
	w.approve(first)
	if r := w.ask(`{"amount":401}`); r.RepeatOf != "" {
		t.Errorf("the refused request left %s behind", r.RepeatOf)
	}
}

func TestTheOriginalCannotBeApprovedWhileAnEditIsOut(t *testing.T) {
	w := newWorld(t)
	r := w.ask(`{"amount":400}`)
	w.must(w.desk.Suggest(t.Context(), r.Seen(), object(`{"amount":250}`)))
	if err := w.desk.Approve(t.Context(), r.Seen()); !errors.Is(err, gate.ErrEditPending) {
		t.Errorf("got %v", err)
	}
}

func TestQuickRevisionsHideNeitherAChangeNorTheRisk(t *testing.T) {
	w := newWorld(t)
	r := w.ask(`{"amount":400,"to":"a"}`)
	riskier := refund(`{"amount":400,"to":"a"}`)
	riskier.Risk = policy.Critical
	_, err := w.Submit(t.Context(), agent, riskier)
	w.must(err)
	w.must(w.desk.RequestChanges(t.Context(), r.Seen(), "Less."))
	w.revise(w.revise(r, "1", `{"amount":400,"to":"b"}`), "2", `{"amount":250,"to":"b"}`)
	d, err := gate.Read(t.Context(), w.journal.Reader, r.Thread, func(journal.Kind) bool { return true })
	if w.must(err); d.Previous.Number != 1 || d.Answers != "Less." || d.Current.Risk != policy.Critical {
		t.Errorf("compared with revision %d, after %q, at %q risk", d.Previous.Number, d.Answers, d.Current.Risk)
	}
}

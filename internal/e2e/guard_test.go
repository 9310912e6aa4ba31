package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
)

// twoRequests shows the first of two, with the decision keys live.
func twoRequests(t *testing.T, more string) (c *rig.Console, a *rig.Agent, first, second string) {
	t.Parallel()
	r := rig.New(t)
	c, a = r.Console(80, 24), r.Agent(rig.Modern)
	first, second = ask(a, refund(400, more)), ask(a, refund(900, ""))
	c.Sees("Refund $900")
	c.Live("amount 400")
	return c, a, first, second
}

// stayPending waits out the guard, which outlasts any approval that was on its way.
func stayPending(t *testing.T, c *rig.Console, a *rig.Agent, threads ...string) {
	t.Helper()
	c.Live("Tool issue_refund")
	for _, thread := range threads {
		if got := status(a, thread); got != "pending_review" {
			t.Fatalf("%s is %s", thread, got)
		}
	}
}

func typeSlowly(c *rig.Console, text string, gap time.Duration) {
	for _, key := range text {
		c.Press(string(key))
		time.Sleep(gap)
	}
}

func TestAQuickDoubleTapApprovesNothing(t *testing.T) {
	c, a, first, second := twoRequests(t, "")
	c.Press("a")
	c.Press("a")
	stayPending(t, c, a, first, second)
}

func TestASlowDoubleTapApprovesOnlyWhatWasSeen(t *testing.T) {
	c, a, first, second := twoRequests(t, "")
	c.Press("a")
	has(t, verdict(a, first), "status", "approved")
	c.Press("a")
	stayPending(t, c, a, second)
}

func TestAHeldKeyApprovesOnlyWhatWasSeen(t *testing.T) {
	c, a, first, second := twoRequests(t, "")
	c.Press("a")
	has(t, verdict(a, first), "status", "approved") // the delay before a key repeats
	typeSlowly(c, strings.Repeat("a", 70), 30*time.Millisecond)
	stayPending(t, c, a, second)
}

func TestAPasteApprovesNothing(t *testing.T) {
	c, a, first, second := twoRequests(t, "")
	for _, text := range []string{"a", "a\r", "d\r"} {
		if err := c.Paste(text); err != nil {
			t.Fatal(err)
		}
		stayPending(t, c, a, first, second)
	}
	// A terminal without bracketed paste.
	for _, text := range []string{"a\r", "ka", "add a test\r", "dear all\r"} {
		c.Press(text)
		stayPending(t, c, a, first, second)
	}
}

func TestATypedSentenceApprovesNothing(t *testing.T) {
	c, a, first, second := twoRequests(t, "")
	for _, sentence := range []string{"add a test\r", "make it a quick one, like area a\r"} {
		typeSlowly(c, sentence, 20*time.Millisecond)
		stayPending(t, c, a, first, second)
	}
}

func TestEnterAndSpaceAloneDecideNothing(t *testing.T) {
	c, a, first, second := twoRequests(t, "")
	for _, key := range []string{"\r", " "} {
		c.Press(key)
		stayPending(t, c, a, first, second)
	}
}

func TestHighRiskTakesEnter(t *testing.T) {
	c, a, first, _ := twoRequests(t, `,"risk_level":"HIGH"`)
	c.Press("a\r") // too quick to be an answer
	stayPending(t, c, a, first)
	c.Press("a")
	c.Confirm("This is high risk.")
	has(t, verdict(a, first), "status", "approved")
}

func TestUnseenLinesTakeEnterUntilTheyAreRead(t *testing.T) {
	c, a, first, _ := twoRequests(t, fmt.Sprintf(`,"preview":%q`, strings.Repeat("harmless\n", 20)+"the catch"))
	c.Sees("more lines")
	c.Press("a")
	c.Sees("You have not seen", "enter approve")
	c.Press("\x1b")
	stayPending(t, c, a, first)
	c.Press("\x04")
	c.Live("the catch")
	c.Press("a")
	has(t, verdict(a, first), "status", "approved")
}

func TestARevisionStopsAnApprovalOfTheOldOne(t *testing.T) {
	c, a, first, _ := twoRequests(t, `,"risk_level":"high"`)
	c.Press("a")
	c.Sees("enter approve")
	a.Call("send_revision", "%s", revision(first, "rev-001", 4000))
	c.Sees("+ amount 4000")
	c.Press("\r")
	stayPending(t, c, a, first)
}

func TestANoteOnASupersededRevisionIsRefusedAndKept(t *testing.T) {
	c, a, first, _ := twoRequests(t, "")
	c.Press("d")
	c.Sees("leave it pending")
	a.Call("send_revision", "%s", revision(first, "rev-001", 200))
	c.Sees("+ amount 200")
	c.Press("Too much\r")
	c.Sees("the agent has revised this request")
	stayPending(t, c, a, first)
	c.Note("d", ", still")
	has(t, verdict(a, first), "status", "rejected", "message", "Too much, still")
}

func TestArrivalsAndEscalationNeverMoveTheSelection(t *testing.T) {
	c, a, first, second := twoRequests(t, "")
	c.Press("j")
	c.Live("amount 900")
	c.Press("x")
	c.Sees("▸ ASK shop ▲ Refund $900")
	has(t, a.Call("get_decision", `{"thread_id":%q}`, second), "thread_status", "escalated")
	third := ask(a, refund(700, ""))
	c.Sees("Refund $700")
	c.Live("amount 900")
	c.Press("a")
	has(t, verdict(a, second), "status", "approved")
	stayPending(t, c, a, first, third)
}

func TestNothingIsDecidedOnAScreenTooSmallToRead(t *testing.T) {
	c, a, first, _ := twoRequests(t, "")
	if err := c.Resize(30, 8); err != nil {
		t.Fatal(err)
	}
	c.Sees("2 waiting")
	time.Sleep(time.Second) // past the guard
	c.Press("a")
	if err := c.Resize(80, 24); err != nil {
		t.Fatal(err)
	}
	stayPending(t, c, a, first)
}

func TestASentenceNeitherDeniesNorQuits(t *testing.T) {
	c, a, first, _ := twoRequests(t, "")
	for _, sentence := range []string{"quick fix\r", "Hello\r", "xylophone\r"} {
		typeSlowly(c, sentence, 20*time.Millisecond)
		stayPending(t, c, a, first)
	}
	has(t, a.Call("get_decision", `{"thread_id":%q}`, first), "thread_status", "needs_review")
	typeSlowly(c, "do it again\r", 20*time.Millisecond)
	c.Sees("Wrong window?")
	c.Press("\x1b")
	c.Loses("leave it pending")
	stayPending(t, c, a, first)
}

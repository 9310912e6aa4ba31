package mcpserver

import (
	"context"
	"errors"
	"fmt"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/payload"
)

type decision struct {
	Status           gate.Status     `json:"status" jsonschema:"allow and reject come from a rule, approved and rejected from a person."`
	Thread           gate.ThreadID   `json:"thread_id"`
	Task             string          `json:"task_id"`
	ThreadStatus     string          `json:"thread_status" jsonschema:"needs_review, escalated, or the final status."`
	Revision         string          `json:"revision_id" jsonschema:"The revision that the status is about."`
	Message          string          `json:"message,omitzero" jsonschema:"The reviewer's note or the rule's reason."`
	ChangesRequested bool            `json:"changes_requested"`
	Suggested        payload.Payload `json:"suggested_payload,omitzero" jsonschema:"The reviewer's edit. A revision with exactly this payload is approved at once."`
	Token            string          `json:"approval_token,omitzero" jsonschema:"Proof of the approval, good for one validation."`
	DecidedBy        string          `json:"decided_by,omitzero"`
	PollAfter        int             `json:"recommended_poll_after_seconds,omitzero" jsonschema:"For clients that cannot wait."`
	Next             string          `json:"next" jsonschema:"What to do now."`
}

// pollAfter is in seconds.
const pollAfter = 5

// deliver turns the outcome of a call on the gate into its result.
func deliver(ctx context.Context, s Services, c caller.Caller, r gate.Request, err error) (decision, error) {
	if _, replaced := errors.AsType[gate.SupersededError](err); replaced {
		err = fmt.Errorf("%w. If that revision is yours, wait for it by its thread_id", err)
	}
	if err != nil {
		return decision{}, err
	}
	d, receipt, err := s.Gate.Deliver(ctx, c, r)
	if err != nil {
		return decision{}, err
	}
	callFrom(ctx).receipt = receipt
	result := decision{
		Status: d.Status, Thread: d.Thread, Task: d.Task, ThreadStatus: string(d.Status), Revision: d.RevisionID,
		Message: d.Message, ChangesRequested: d.ChangesRequested(), Suggested: d.Suggested, Token: d.Token,
		DecidedBy: d.DecidedBy, Next: advice(d),
	}
	if d.Status == gate.Pending {
		result.ThreadStatus, result.PollAfter = "needs_review", pollAfter
		if d.Escalated {
			result.ThreadStatus = "escalated"
		}
	}
	return result, nil
}

// advice is in the structured result because that is all that some hosts show the model.
func advice(d gate.Decision) string {
	revise := fmt.Sprintf("call stacksona_send_revision with thread_id %q and revision_id \"rev-%03d\"", d.Thread, d.Revision)
	switch {
	case d.Token != "":
		return "Call stacksona_validate_approval_token with task_id, the approval_token as signature, and your payload. " +
			"If it is valid, do exactly that, once."
	case d.Status.Permits() && !d.SpentAt.IsZero():
		return "This approval has been used. Do not act on it again; another action needs a new request."
	case d.Status.Permits():
		return "This approval has run out. Do not act on it; make a new request."
	case !d.Suggested.IsZero():
		return "Do not act. To take the reviewer's edit, " + revise + ", the same tool_name, a subject to match, " +
			"and suggested_payload as request_payload."
	case d.ChangesRequested():
		return "Do not act. Change your proposal as the message says, then " + revise + "."
	case d.Status == gate.Pending:
		return fmt.Sprintf("Do not act yet. To wait for the person, call stacksona_request_decision_and_poll with only thread_id %q.", d.Thread)
	case d.Status == gate.Expired:
		return "Do not act: nobody decided in time. Make a new request if it is still needed."
	}
	return "Do not take this action, or reach the same end another way. Tell the user, with the message."
}

type validation struct {
	Valid   bool            `json:"valid"`
	Reason  gate.Reason     `json:"reason,omitzero" jsonschema:"Why the token is not valid."`
	Thread  gate.ThreadID   `json:"thread_id,omitzero"`
	Payload payload.Payload `json:"payload,omitzero" jsonschema:"What was approved."`
	Next    string          `json:"next" jsonschema:"What to do now."`
}

var tokenAdvice = map[gate.Reason]string{
	"":                   "Go ahead, once, with exactly this payload.",
	gate.TokenUsed:       "Do not act: this token has been used. Another action needs a new request.",
	gate.TokenExpired:    "Do not act: this token has expired. Make a new request.",
	gate.WrongTask:       "Do not act: this token is for another task, or for one in another folder. It is not used up.",
	gate.PayloadMismatch: "Do not act: this is not the payload that was approved. The token is not used up.",
	gate.TokenUnknown:    "Do not act: gatehouse did not issue this token to you.",
}

func newValidation(v gate.Validation) validation {
	return validation{v.Valid, v.Reason, v.Thread, v.Payload, tokenAdvice[v.Reason]}
}

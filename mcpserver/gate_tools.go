package mcpserver

import (
	"cmp"
	"context"
	"errors"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/runs"
)

func logEvent() tool {
	type arguments struct {
		Task    string          `json:"task_id" jsonschema:"Your id for the piece of work. Calls with the same id form one timeline."`
		Type    string          `json:"event_type" jsonschema:"Such as task.started or tool.called. task.completed, task.failed and task.cancelled end the task."`
		Summary string          `json:"event_summary,omitzero" jsonschema:"One line for the person watching."`
		Payload payload.Payload `json:"payload,omitzero" jsonschema:"Details to keep in the audit trail."`
	}
	type result struct {
		Logged bool    `json:"logged"`
		Task   string  `json:"task_id"`
		Run    runs.ID `json:"run_id"`
		Event  int64   `json:"event_id" jsonschema:"The event's place in the journal."`
	}
	return newTool(about{
		name: "stacksona_log_event", title: "Log an event", effect: acts,
		description: "Record a step of your work on its task's timeline. Call it when you start, finish or learn something " +
			"that a reviewer would want to know. It never waits, and it approves nothing.",
	}, func(ctx context.Context, s Services, c caller.Caller, a arguments) (result, error) {
		run, seq, err := runs.Log(ctx, s.Journal, c, runs.Task{ID: a.Task}, runs.Event{Type: a.Type, Summary: a.Summary, Payload: a.Payload})
		return result{true, a.Task, run, seq}, err
	})
}

func requestDecision() tool {
	type arguments struct {
		required
		optional
	}
	return newTool(about{
		name: "stacksona_request_decision", title: "Request a decision", effect: retriable,
		description: "Ask permission for a risky action and return at once, with a rule's verdict or with pending_review. " +
			"Call it when you have other work to do meanwhile; otherwise call stacksona_request_decision_and_poll.",
	}, func(ctx context.Context, s Services, c caller.Caller, a arguments) (decision, error) {
		p, err := proposal(a.required, a.optional)
		if err != nil {
			return decision{}, err
		}
		r, err := s.Gate.Submit(ctx, c, p)
		return deliver(ctx, s, c, r, err)
	})
}

func requestAndPoll() tool {
	type arguments struct {
		requiredUnlessWaiting
		optional
		Thread   string       `json:"thread_id,omitzero" jsonschema:"Give this alone to go on waiting for an earlier request."`
		Interval milliseconds `json:"interval_ms,omitzero" jsonschema:"How often to report progress. The verdict itself arrives the moment it is made."`
		Timeout  milliseconds `json:"timeout_ms,omitzero" jsonschema:"How long to wait. The default is as long as your client allows."`
	}
	return newTool(about{
		name: "stacksona_request_decision_and_poll", title: "Request a decision and wait", effect: retriable,
		description: "Ask permission for a risky action and wait for the answer. Call it before anything that spends money, " +
			"contacts people, changes production or cannot be undone. Give task_id, tool_name, subject and the exact payload; " +
			"or give thread_id alone to go on waiting. Act only on approved or allow, and follow the result's next field.",
	}, func(ctx context.Context, s Services, c caller.Caller, a arguments) (decision, error) {
		p, err := proposal(required(a.requiredUnlessWaiting), a.optional)
		if err != nil {
			return decision{}, err
		}
		var r gate.Request
		if a.Thread == "" {
			r, err = s.Gate.Submit(ctx, c, p)
		} else {
			r, err = s.Gate.Resume(ctx, c, gate.ParseThreadID(a.Thread), p)
		}
		if err == nil {
			r, err = await(ctx, s, r, a.Timeout.or(patience(c.Agent)), a.Interval.or(progressEvery))
		}
		return deliver(ctx, s, c, r, err)
	})
}

func getDecision() tool {
	type arguments struct {
		Thread  string       `json:"thread_id,omitzero" jsonschema:"The id that the request returned."`
		Task    string       `json:"task_id,omitzero" jsonschema:"Without thread_id, look up this task's newest request."`
		Timeout milliseconds `json:"timeout_ms,omitzero" jsonschema:"How long to wait for an answer. The default is 0."`
	}
	return newTool(about{
		name: "stacksona_get_decision", title: "Get a decision", effect: reads,
		description: "Look up where an earlier request stands, by thread_id or by task_id. Call it after " +
			"stacksona_request_decision or stacksona_send_revision returned pending_review.",
	}, func(ctx context.Context, s Services, c caller.Caller, a arguments) (decision, error) {
		if a.Thread == "" && a.Task == "" {
			return decision{}, errors.New("thread_id or task_id is required")
		}
		r, err := s.Gate.Find(ctx, c, gate.ParseThreadID(a.Thread), a.Task)
		if err == nil {
			r, err = await(ctx, s, r, a.Timeout.or(0), progressEvery)
		}
		return deliver(ctx, s, c, r, err)
	})
}

func sendRevision() tool {
	return newTool(about{
		name: "stacksona_send_revision", title: "Send a revision", effect: retriable,
		description: "Replace the proposal of a request that is still open. Call it when a result has changes_requested, " +
			"with the whole new proposal, then wait on the same thread_id.",
	}, func(ctx context.Context, s Services, c caller.Caller, a revision) (decision, error) {
		r, err := s.Gate.Revise(ctx, c, gate.ParseThreadID(a.Thread), a.ID, a.proposal())
		return deliver(ctx, s, c, r, err)
	})
}

func validateToken() tool {
	type arguments struct {
		Task      string          `json:"task_id" jsonschema:"The task that made the request."`
		Signature string          `json:"signature,omitzero" jsonschema:"The approval_token from the decision. Required."`
		Token     string          `json:"approval_token,omitzero" jsonschema:"Another name for signature."`
		Payload   payload.Payload `json:"payload,omitzero" jsonschema:"What you are about to do, to be checked against what was approved."`
	}
	return newTool(about{
		name: "stacksona_validate_approval_token", title: "Validate an approval token", effect: acts,
		description: "Prove an approval and use it up. Call it once, just before you act, and act only if valid is true. " +
			"A token works one time, for its own task and payload.",
	}, func(ctx context.Context, s Services, c caller.Caller, a arguments) (validation, error) {
		token := cmp.Or(a.Signature, a.Token)
		switch {
		case token == "":
			return validation{}, errors.New("signature is required: it is the decision's approval_token")
		case a.Token != "" && a.Token != token:
			return validation{}, errors.New("signature and approval_token differ: give one of them")
		}
		v, err := s.Gate.Validate(ctx, c, a.Task, token, a.Payload)
		return newValidation(v), err
	})
}

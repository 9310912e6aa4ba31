package bots

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gatehouse/gatehouse/client/stackai"
	"github.com/gatehouse/gatehouse/internal/actions"
	"github.com/gatehouse/gatehouse/internal/apps"
	"github.com/gatehouse/gatehouse/internal/bots/engine"
	"github.com/gatehouse/gatehouse/internal/bots/workflow"
	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/redact"
	"github.com/gatehouse/gatehouse/internal/runs"
)

// Workflows returns those of a configuration, and that of a caller's variables.
func Workflows(c config.Config, env caller.Env) []config.Workflow {
	if env[caller.StackAIOrg]+env[caller.StackAIProject] == "" {
		return c.Workflows
	}
	return append(slices.Clip(c.Workflows), config.Workflow{
		Name: config.EnvWorkflow, Description: "Run the user's Stack AI workflow on some text, and get its outputs.",
		OrgID: env[caller.StackAIOrg], ProjectID: env[caller.StackAIProject], URL: env[caller.StackAIAPI],
	}.WithDefaults())
}

// StartWorkflow queues a call of a workflow. Input that it would refuse starts nothing.
func (b *Bots) StartWorkflow(ctx context.Context, c caller.Caller, env caller.Env, name string, input payload.Payload) (Errand, error) {
	state, err := b.Settings.Current(ctx)
	if err != nil {
		return Errand{}, err
	}
	w, known := config.Config{Workflows: Workflows(state.Config, env)}.Workflow(name)
	if !known {
		return Errand{}, fault.Unknown.Errorf("there is no tool or workflow %.80q. A new one in config.toml counts once that change is approved in the console", name)
	}
	for _, variable := range []string{caller.StackAIOrg, caller.StackAIProject, caller.StackAIKey} {
		if w.Name == config.EnvWorkflow && env[variable] == "" {
			return Errand{}, fmt.Errorf("%s is not set: add it to the env of gatehouse in your host's MCP settings", variable)
		}
	}
	if _, err := w.Nodes(input); err != nil {
		return Errand{}, err
	}
	if mask := redact.Masks.FindString(input.String()); mask != "" {
		return Errand{}, fmt.Errorf("nothing was sent, because the input holds %.80s. That is a mask for a secret that you were not shown: leave it out", mask)
	}
	title := w.Name
	if first, ok := input.FirstText(); ok {
		title += ": " + first
	}
	j := b.newJob(Record{Target: w.Name, ownKey: w.Key == caller.StackAIKey && env[w.Key] != ""})
	j.env = env
	return b.startErrand(ctx, c, j, runs.KindOfWorkflow, title, input)
}

// workflowPlan is for a run that is one call. The caller's variables are gone after a restart.
func (j *job) workflowPlan() plan {
	return plan{errandLimits, func(ctx context.Context, t engine.Turn) (string, error) {
		input, err := j.input(t)
		if err != nil {
			return "", err
		}
		if j.ownKey && j.env == nil {
			return "", fmt.Errorf("%w: its key was the agent's own, which is not stored. Nothing was sent, so make the call again", engine.ErrCannotResume)
		}
		result, err := j.runWorkflow(ctx, t, j.Target, func(config.Workflow) (payload.Payload, error) { return input, nil })
		if err != nil {
			return "", err
		}
		text, err := payload.MapStrings(result.Raw, j.bots.Journal.Mask)
		if j.errand.result.Text = string(text); !result.edit.IsZero() {
			j.errand.result.Text = j.bots.Journal.Mask(apps.EditNotice(result.edit)) + string(text)
		}
		return j.errand.result.Text, err
	}, !j.ownKey}
}

// workflowResult has the reviewer's edit, if the call was made with one.
type workflowResult struct {
	stackai.Result
	edit payload.Payload
}

// workflowEngine gives a bot's message to the first input of its workflow.
func (j *job) workflowEngine(ctx context.Context, t engine.Turn) (string, error) {
	result, err := j.runWorkflow(ctx, t, t.Bot.Workflow, func(w config.Workflow) (input payload.Payload, err error) {
		if len(w.Inputs) > 0 {
			input, err = input.With(w.Inputs[0].Name, t.Message)
		}
		if _, lacking := w.Nodes(input); err == nil && lacking != nil {
			err = fmt.Errorf("a bot gives its message to the first input of %s, and the others need a default: %w", w.Name, lacking)
		}
		return input, err
	})
	return result.Text(), err
}

// runWorkflow takes the path of every call: connection check, gate, forward.
func (j *job) runWorkflow(ctx context.Context, t engine.Turn, name string, inputOf func(config.Workflow) (payload.Payload, error)) (none workflowResult, err error) {
	b := j.bots
	w, known := config.Config{Workflows: Workflows(b.Settings.InForce().Config, j.env)}.Workflow(name)
	if !known {
		return none, fmt.Errorf("there is no [[workflow]] named %q in config.toml, or that change has not been approved in the console", name)
	}
	action := actions.Action{Run: j.run, ID: rand.Text(), Tool: w.Name, Via: "Stack AI", Cwd: j.run.Caller.Project}
	if action.Input, err = inputOf(w); err == nil {
		action.Input, err = w.Filled(action.Input) // so that the card and the rules have all that is sent
	}
	if err == nil {
		action.Input, err = workflow.WithFiles(action.Input, t.Files)
	}
	if err != nil {
		return none, err
	}
	if refusal, err := b.Actions.Screen(ctx, action); refusal != "" || err != nil {
		return none, cmp.Or(err, errors.New(refusal))
	}
	call, err := j.workflowCall(ctx, w)
	if err != nil {
		return none, err
	}
	if call.URL != "" {
		action.Via += " at " + call.URL
	}
	cleared, err := b.Actions.Clear(ctx, action)
	if err != nil || !cleared.Allowed {
		return none, cmp.Or(err, errors.New(cleared.Refusal))
	}
	call.Input = cleared.Input
	var result workflowResult
	if cleared.Edited {
		result.edit = cleared.Input
	}
	result.Result, err = call.Perform(ctx, t)
	outcome, said := actions.KindDone, result.Text()
	switch {
	case err != nil && ctx.Err() != nil:
		return none, err // the run's end records that its outcome is unknown
	case errors.Is(err, workflow.ErrInput):
		outcome, said = actions.KindNotSent, err.Error()
	case workflow.OutcomeUnknown(err):
		outcome, said = actions.KindUnknown, err.Error()
	case err != nil:
		outcome, said = actions.KindFailed, err.Error()
	}
	return result, cmp.Or(j.flush(), b.Actions.Finish(j.run, action.ID, outcome, said), err)
}

// workflowCall finds a workflow's key. A caller's address goes only with the caller's own key.
func (j *job) workflowCall(ctx context.Context, w config.Workflow) (workflow.Call, error) {
	call := workflow.Call{Workflow: w, User: cmp.Or(w.UserID, j.run.Caller.Agent, string(j.run.Caller.Principal))}
	if from := j.run.Caller.Principal; from.Remote() && w.UserID == "" {
		call.User = string(from) // it chooses its agent's name, and could take another's memory with it
	}
	if j.Conversation != "" {
		call.User += "-" + j.Conversation
	}
	if j.ownKey && w.Key == caller.StackAIKey {
		call.APIKey, call.URL = j.env[w.Key], cmp.Or(w.URL, j.env[caller.StackAIAPI])
		return call, nil
	}
	keys, err := j.bots.Apps.Keys(ctx, j.run, w.Keys())
	call.APIKey, call.URL = keys[w.Key], cmp.Or(w.URL, os.Getenv(caller.StackAIAPI))
	return call, err
}

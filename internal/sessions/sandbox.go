package sessions

import (
	"slices"

	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/toolcall"
)

// leavesSandbox reports whether a yes to the host's prompt would run a command unconfined.
func (h *hearing) leavesSandbox() bool {
	return h.event.Host.AlwaysPrompts && h.what.Kind == toolcall.Shell
}

// answersPrompt reports whether an allow also stands for a yes to the host's prompt.
// That takes a rule of the user's own and, to leave a sandbox, rules that name the agent.
func (h *hearing) answersPrompt(ruling policy.Ruling) bool {
	own := slices.DeleteFunc(slices.Clone(ruling.Used), func(r policy.Rule) bool { return r.BuiltIn })
	if len(own) == 0 || !h.leavesSandbox() {
		return len(own) > 0
	}
	named := Unconfining(h.terms.Rules)
	// Judge has counted this use already, so no limit is looked at again.
	again, err := named.Judge(h.action, policy.Unlimited)
	return err == nil && again.Verdict == policy.Allow && slices.ContainsFunc(again.Used, func(r policy.Rule) bool {
		return !r.BuiltIn && (r.Limit.Count == 0 || slices.ContainsFunc(own, r.Same))
	})
}

// Unconfining returns the rules that count for leaving a sandbox: all but the
// allow rules that name no agent.
func Unconfining(rules policy.Rules) policy.Rules {
	return slices.DeleteFunc(slices.Clone(rules), func(r policy.Rule) bool { return r.Then == policy.Allow && r.Agent == "" })
}

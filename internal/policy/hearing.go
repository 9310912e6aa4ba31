package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/policy/builtin"
	"github.com/gatehouse/gatehouse/internal/policy/shell"
)

// hearing is the judging of one part. It gathers what denies or asks, and every
// obstacle to allowing, and allows only if it ends with neither.
type hearing struct {
	*callTrial
	step *shell.Step
	// use is nil unless the part is a command.
	use *builtin.Use

	opinion
	// heard holds every opinion that counts towards the verdict.
	heard []opinion
	// grants holds the user's allow rules that match the command.
	grants []opinion
	// obstacle says why the part cannot be allowed.
	obstacle string

	// These are for Propose: the built-in asks about the command that stand, and
	// the paths that no rule allows.
	hazards []builtin.Hazard
	wanted  []wantedPath
}

// silent reports whether the part adds nothing to what other parts say.
func (h *hearing) silent() bool {
	return (h.step.Incidental && h.verdict <= Allow) || (h.step.Kind == shell.Listing && h.verdict == Allow && h.rule.BuiltIn)
}

func (h *hearing) object(why string) { h.obstacle = cmp.Or(h.obstacle, why) }

// restrict takes in an opinion that denies or asks.
func (h *hearing) restrict(o opinion) {
	if o.verdict <= Allow {
		return
	}
	if h.note(o); o.verdict == h.verdict && o.risk.Above(h.risk) {
		h.opinion = o
	}
	h.hear(o)
}

func (h *hearing) note(o opinion) {
	if !slices.ContainsFunc(h.heard, func(other opinion) bool { return other.why == o.why }) {
		h.heard = append(h.heard, o)
	}
}

// raise asks by a built-in rule, unless lifter or a rule that names the built-in
// one lifts it. It returns the opinion that did, if any.
func (h *hearing) raise(b *builtin.Rule, at *target, lifter *opinion) *opinion {
	for _, r := range h.overrides {
		if r.Overrides != b.Name || (r.Path != "" && at == nil) {
			continue
		}
		if r.Then != Allow {
			if r.Path == "" || h.ground.restricts(r, at) {
				h.restrict(h.consult(r, h.concerns(r), "a word of the command is not known"))
			}
		} else if lifter == nil && (r.Path == "" || h.ground.permits(r, at)) {
			if o := h.consult(r, h.concerns(r), ""); o.verdict == Allow {
				lifter = &o
			}
		}
	}
	if lifter == nil || b.Fixed {
		h.restrict(builtInOpinion(b))
		return nil
	}
	h.note(*lifter)
	return lifter
}

// concerns matches a rule's command, if it has one.
func (h *hearing) concerns(r *Rule) truth {
	switch {
	case r.Command == "":
		return yes
	case h.use == nil:
		return no
	case r.Then == Allow:
		return known(h.begins(r), true)
	}
	return h.resembles(r)
}

// granted returns a rule that allows the command and passes a further test.
func (h *hearing) granted(passes func(*Rule) bool) *opinion {
	for i := range h.grants {
		if passes(h.grants[i].rule) {
			return &h.grants[i]
		}
	}
	return nil
}

// conclude allows the part by the given opinion, unless something stands in the way.
func (h *hearing) conclude(by *opinion, otherwise string) {
	switch {
	case h.verdict > Allow:
	case h.obstacle != "" || by == nil:
		h.opinion = opinion{why: strings.ReplaceAll(cmp.Or(h.obstacle, h.why, otherwise), shell.Hole, "…")}
	default:
		// Where a user's rule was needed as well, that is the one to name.
		if h.opinion = *by; by.rule.BuiltIn && len(h.heard) > 0 {
			h.opinion = h.heard[0]
		}
		h.note(*by)
	}
}

func (h *hearing) byTool() *opinion {
	if h.whole.verdict != Allow {
		return nil
	}
	return &h.whole
}

func (h *hearing) judgeStep() {
	switch h.step.Kind {
	case shell.Command:
		h.judgeCommand()
	case shell.Input:
		h.judgeAccess(h.step.Dirs, builtin.Path{Word: h.step.Args[0], Role: builtin.Reads}, builtin.Search{})
	case shell.Output:
		h.judgeAccess(h.step.Dirs, builtin.Path{Word: h.step.Args[0], Role: builtin.Writes}, builtin.Search{})
	case shell.Listing:
		for _, folder := range h.step.Args {
			for _, dir := range h.step.Dirs {
				h.judgePath(dir, builtin.Path{Word: folder, Role: builtin.Lists}, builtin.Search{})
			}
		}
		o := readOnly()
		h.conclude(&o, "")
	case shell.Unparsed:
		if h.denying != nil {
			h.restrict(opinion{verdict: Ask, rule: h.denying, why: "deny rules cannot be checked: the command " + h.step.Doubt})
		}
		fallthrough
	case shell.Construct:
		h.conclude(nil, h.step.Doubt)
	}
}

func (h *hearing) judgeFile(cwd, name string, role builtin.Role) {
	h.judgeAccess([]string{cwd}, builtin.Path{Word: h.fileWord(name), Role: role}, builtin.Search{})
}

func (h *hearing) fileWord(name string) shell.Word {
	word := shell.Word{Text: h.ground.expand(name)}
	if strings.HasPrefix(word.Text, "~") || strings.HasPrefix(name, "$") || strings.Contains(name, "://") || name != strings.TrimSpace(name) {
		word.Origin = shell.Environment // a host may expand or trim it
	}
	return word
}

// judgeAccess judges a part that is one path: a redirect or the work of a file tool.
func (h *hearing) judgeAccess(dirs []string, p builtin.Path, search builtin.Search) {
	var by *opinion
	for _, dir := range dirs {
		if by = h.judgePath(dir, p, search); by == nil && p.Role == builtin.Writes && h.byTool() == nil {
			h.object(cmp.Or(h.why, "no rule allows writing "+p.Text))
		}
	}
	if p.Role != builtin.Writes {
		o := readOnly()
		by = &o
	}
	h.conclude(cmp.Or(by, h.byTool()), "")
}

package builtin

import (
	"slices"
	"strings"
)

// check applies what a form's flags and roles cannot express.
func (r *reader) check(f *form, operands []Operand) {
	switch f.Check {
	case "sed":
		r.checkScripts("sed", sedOnlyPrints)
		// BSD sed takes the first operand for the script even if -e follows.
		if r.scripted && r.flagAfterOperand(operands) {
			r.refuse("sed has a flag after its operands")
		}
	case "awk":
		r.checkScripts("awk", awkOnlyPrints)
	case "jq":
		r.checkScripts("jq", jqOnlyPrints)
	case "gh":
		r.checkScripts("jq", jqOnlyPrints)
		for _, o := range operands {
			if r.Operands[0].Text == "repo" || strings.Contains(o.Text, "://") {
				r.repository(o.Text)
			}
		}
	case "output": // the second operand is written, and BSD takes a late flag for it
		if len(operands) > 1 {
			r.path(operands[1].Word, Writes)
		}
		if r.flagAfterOperand(operands) {
			r.refuse(r.name + " has a flag after its operands")
		}
		if r.name == "xxd" {
			r.unbundled(f)
		}
	case "leading":
		if len(r.Args) > 1 && !isFlag(r.Args[1]) {
			r.refuse(r.name + " has a flag after its operands")
		}
	case "unbundled":
		r.unbundled(f)
	case "remotes":
		r.ShowsRemotes = true
	case "links":
		r.Search.Follow = true
	case "pathspec": // an operand may be a revision or a glob, and then the whole folder is searched
		for i, p := range r.Paths {
			if p.Role == Searches && !p.Implied {
				r.Paths[i].Role = Pathspec
			}
		}
	}
}

// repository refuses a name that would send gh, and perhaps its token, to another host.
func (r *reader) repository(name string) {
	if !fits(`^(?:https://github\.com/.*|[\w-]+(?:/[\w.-]+)?)$`, name) {
		r.refuse("gh could contact another host for " + name)
	}
}

func (r *reader) checkScripts(language string, onlyPrints func(string) bool) {
	for _, script := range r.scripts {
		if !onlyPrints(script) {
			r.script = script
			r.refuse("the " + language + " program is not provably read-only")
		}
	}
}

func (r *reader) flagAfterOperand(operands []Operand) bool {
	if len(operands) == 0 {
		return false
	}
	first := 1 + slices.Index(r.Args[1:], operands[0].Word)
	return slices.ContainsFunc(r.Args[first:], isFlag)
}

// unbundled is for programs that do not read -ab as -a -b. tree does, but takes
// the value of a bundled flag from the next word.
func (r *reader) unbundled(f *form) {
	for _, arg := range r.Args[1:] {
		name, _, _ := strings.Cut(arg.Text, "=")
		if _, known := f.Flags.find(name); isFlag(arg) && !known && (r.name != "tree" || strings.ContainsAny(arg.Text, "LIP")) {
			r.refuse(arg.Text + " is not known to be read-only")
		}
	}
}

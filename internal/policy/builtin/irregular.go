package builtin

import (
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/policy/shell"
)

// irregular reads the programs whose words are not flags and operands.
func (r *reader) irregular(kind string) {
	args := r.Args[1:]
	switch kind {
	case "find":
		r.findExpression(args)
		return
	case "echo":
		r.Inert = true
	case "printf":
		r.printf(args)
	case "test":
		r.test(args)
	}
	for _, arg := range args {
		if isFlag(arg) {
			r.Flags = append(r.Flags, arg.Text)
		} else {
			r.Operands = append(r.Operands, Operand{Word: arg})
		}
	}
}

// printf refuses -v and %n, which assign, and any argument that zsh would
// evaluate as arithmetic, which can run commands.
func (r *reader) printf(args []shell.Word) {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	} else if len(args) > 0 && isFlag(args[0]) {
		r.refuse("printf " + args[0].Text + " is not known to be read-only")
	}
	if len(args) == 0 || args[0].Unknown() {
		return
	}
	r.Inert = fits(`^(?:[^%\\]|\\[nt\\"]|%%|%-?\d*s)*$`, args[0].Text)
	if !r.Inert && (!fits(`^(?:[^%\\]|\\[nte\\"]|\\033|%%|%[-+ 0-9.]*[sdfx])*$`, args[0].Text) ||
		slices.ContainsFunc(args[1:], func(w shell.Word) bool { return strings.Trim(w.Text, "-0123456789.") != "" })) {
		r.refuse("the format of printf can assign or evaluate")
	}
}

// test allows comparisons of text and plain numbers, and questions about files.
func (r *reader) test(args []shell.Word) {
	for i, arg := range args {
		number := func(j int) bool { return j >= 0 && j < len(args) && strings.Trim(args[j].Text, "-0123456789") == "" }
		switch text := arg.Text; {
		case !isFlag(arg) || number(i) || oneOf("-n|-z|-o", text):
		case oneOf("-a|-b|-c|-d|-e|-f|-h|-p|-r|-s|-w|-x|-L|-S", text) && i+1 < len(args):
			r.path(args[i+1], Lists)
		case oneOf("-nt|-ot|-ef", text) && i > 0 && i+1 < len(args):
			r.path(args[i-1], Lists)
			r.path(args[i+1], Lists)
		case !oneOf("-eq|-ne|-lt|-le|-gt|-ge", text) || !number(i-1) || !number(i+1):
			r.refuse("test " + text + " is not known to be read-only")
		}
	}
}

func (r *reader) findExpression(args []shell.Word) {
	r.safe, r.other = r.program.Flags, r.program.Other
	role := Lists
	if slices.ContainsFunc(args, func(w shell.Word) bool { return w.Text == "-delete" }) {
		role = Writes
	}
	for i := 0; i < len(args); i++ {
		text := args[i].Text
		if !isFlag(args[i]) {
			if !oneOf("(|)|!|,", text) {
				r.Operands = append(r.Operands, Operand{Word: args[i]})
				r.path(args[i], role)
			}
			continue
		}
		f, _ := r.find(text)
		if r.Flags = append(r.Flags, text); !f.readOnly {
			r.refuse("find " + text + " is not known to be read-only")
		}
		switch {
		case f.role == "command": // the shell package makes it a step of its own
			for i++; i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}"); {
				i++
			}
		case f.takes == '=' && i+1 < len(args):
			i++
			r.effect(text, f.role, &args[i])
		}
	}
}

package shell

import (
	"slices"
	"strings"
)

// wrapper is a program that runs a command and adds no effect of its own, so
// long as it has only these flags.
type wrapper struct {
	switches, valued string
	// operands counts the words between the flags and the command.
	operands int
}

func wrapperNamed(program string) (wrapper, bool) {
	switch program {
	case "env":
		return wrapper{}, true
	case "timeout":
		return wrapper{"--foreground --preserve-status -v --verbose", "-k --kill-after -s --signal", 1}, true
	case "nice":
		return wrapper{valued: "-n --adjustment"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e --input --output --error"}, true
	case "time", "command":
		return wrapper{switches: "-p"}, true
	case "builtin", "noglob", "nocorrect":
		return wrapper{}, true
	case "xargs":
		return wrapper{switches: "-0 --null -r --no-run-if-empty -t --verbose -x", valued: "-n --max-args -L -P --max-procs -d --delimiter -s -I"}, true
	}
	return wrapper{}, false
}

func among(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// start returns where the wrapped command begins, or 0 if a flag is not known.
func (wr wrapper) start(args []Word) int {
	i := 1
	for ; i < len(args) && strings.HasPrefix(args[i].Text, "-"); i++ {
		flag := args[i].Text
		long, _, attached := strings.Cut(flag, "=")
		switch {
		case flag == "--":
			return i + 1 + wr.operands
		case among(wr.valued, flag):
			i++
		case among(wr.switches, flag), attached && among(wr.valued, long), len(flag) > 2 && among(wr.valued, flag[:2]):
		default:
			return 0
		}
	}
	return i + wr.operands
}

// unwrap walks a plain use of a wrapper, which is judged by what it wraps.
func (w *walker) unwrap(c command, step Step, in state) (outcome, bool) {
	wr, ok := wrapperNamed(c.args[0].Text)
	if !ok {
		return outcome{}, false
	}
	start := wr.start(c.args)
	var env []Word
	for ; start > 0 && step.Program == "env" && start < len(c.args); start++ {
		name, value, assigns := strings.Cut(c.args[start].Text, "=")
		if !assigns {
			break
		}
		if !harmless(name, Word{Text: value}) {
			env = append(env, c.args[start])
		}
	}
	if start == 0 || start >= len(c.args) || slices.ContainsFunc(c.args[:start], Word.Unknown) {
		return outcome{}, false
	}
	step.Incidental, step.Args = true, c.args[:start]
	w.emit(c.at, step)
	saved, inner := w.env, c.from(start)
	defer func() { w.env = saved }()
	w.env = slices.Concat(w.env, env)
	if step.Program == "xargs" {
		inner = listed(inner, replacement(step.Args))
	}
	// Only some wrappers, in some shells, let a cd take effect.
	return either(in.or(w.run(inner, in).any())), true
}

// replacement returns the text that xargs replaces with its input, if any.
func replacement(args []Word) string {
	for i, arg := range args {
		if mark, ok := strings.CutPrefix(arg.Text, "-I"); ok && mark != "" {
			return mark
		} else if ok && i+1 < len(args) {
			return args[i+1].Text
		}
	}
	return ""
}

// listed adds the names that find or xargs supplies: in place of mark, or else at the end.
func listed(c command, mark string) command {
	c.args, c.syntax = slices.Clone(c.args), nil
	replaced := false
	for i, arg := range c.args {
		if mark != "" && strings.Contains(arg.Text, mark) {
			c.args[i], replaced = Word{Text: strings.ReplaceAll(arg.Text, mark, Hole), Origin: max(arg.Origin, Listed)}, true
		}
	}
	if !replaced {
		c.args = append(c.args, Word{Text: Hole, Origin: Listed})
	}
	return c
}

// findExec walks the commands after each -exec of find.
func (w *walker) findExec(c command, in state) {
	for i := 1; i < len(c.args); i++ {
		action := c.args[i].Text
		if !among("-exec -execdir -ok -okdir", action) {
			continue
		}
		inner := c.from(i + 1)
		for i++; i < len(c.args) && c.args[i].Text != ";" && (c.args[i].Text != "+" || c.args[i-1].Text != "{}"); {
			i++
		}
		inner.args = inner.args[:len(inner.args)-(len(c.args)-i)]
		if strings.HasSuffix(action, "dir") {
			in = in.lost()
		}
		w.run(listed(inner, "{}"), in)
	}
}

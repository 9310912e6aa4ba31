package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// function is a definition, with the source that its positions refer to.
type function struct {
	body    *syntax.Stmt
	text    string
	outer   *span
	running bool
}

// define walks a function's body at once: the host's shell may outlive this
// call, and run the function in a later one.
func (w *walker) define(c *syntax.FuncDecl, in state) {
	w.doubt(spanOf(c), "defines a function, which can stand in for any command")
	in.args = nil
	w.stmt(c.Body, in)
	if w.functions == nil {
		w.functions = map[string]function{}
	}
	if c.Name != nil {
		w.functions[c.Name.Value] = function{body: c.Body, text: w.text, outer: w.outer}
	}
}

func (w *walker) alias(c command, in state) {
	w.doubt(c.at, "defines an alias, which can stand in for any command")
	for i, arg := range c.args {
		if name, value, ok := strings.Cut(arg.Text, "="); ok {
			w.nested(Word{Text: value, Origin: arg.Origin}, c.place(i), in)
			if w.aliases == nil {
				w.aliases = map[string]string{}
			}
			w.aliases[name] = value
		}
	}
}

// defined walks a use of a function or alias that this source defines. The
// definition may not have been reached, so the real program is walked as well.
func (w *walker) defined(c command, in state) (out state, ok bool) {
	name, inner := c.args[0].Text, in
	inner.args = c.args[1:]
	if value, found := w.aliases[name]; found {
		delete(w.aliases, name)
		out = w.nested(Word{Text: value + ` "$@"`}, c.at, inner).any().or(w.run(c, in).any())
		w.aliases[name], out.args = value, in.args
		return out, true
	}
	f, found := w.functions[name]
	if !found || f.running {
		return in, false
	}
	saved, running := w.scope, f
	running.running = true
	w.functions[name], w.text, w.outer = running, f.text, f.outer
	out = w.turn([]*syntax.Stmt{f.body}, inner)
	w.scope, out.args = saved, in.args
	out = out.or(w.run(c, in).any())
	w.functions[name] = f
	return out, true
}

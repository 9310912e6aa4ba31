package shell

import (
	"maps"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// maxTurns is how many turns of a for loop are followed one by one.
const maxTurns = 100

func (w *walker) list(stmts []*syntax.Stmt, in state) outcome {
	out := either(in)
	for _, s := range stmts {
		out = w.stmt(s, out.any())
	}
	return out
}

func (w *walker) stmt(s *syntax.Stmt, in state) outcome {
	w.depth++
	saved := w.stdin
	defer func() { w.depth, w.stdin = w.depth-1, saved }()
	if s == nil || !w.spend(1) {
		return either(in)
	}
	in.exited = false // what seems out of reach is judged all the same
	w.stdin.piped = w.stdin.piped && !s.Background
	for _, r := range s.Redirs {
		w.redirect(r, in)
	}
	out := w.compound(s.Cmd, in)
	switch {
	case s.Background || s.Coprocess || s.Disown:
		return either(in)
	case s.Negated:
		return outcome{out.failed, out.ok}
	case len(s.Redirs) > 0: // a redirect that fails keeps the command from running
		out.failed = out.failed.or(in)
	}
	return out
}

func (w *walker) compound(cmd syntax.Command, in state) outcome {
	switch c := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.call(c, in)
	case *syntax.BinaryCmd:
		return w.binary(c, in)
	case *syntax.Block:
		return w.list(c.Stmts, in)
	case *syntax.Subshell:
		w.list(c.Stmts, in)
	case *syntax.TimeClause:
		return either(w.stmt(c.Stmt, in).any().or(in))
	case *syntax.IfClause:
		cond := w.list(c.Cond, in)
		out := w.list(c.Then, cond.ok).any()
		if c.Else != nil && w.spend(1) {
			return either(out.or(w.compound(c.Else, cond.failed).any()))
		}
		if len(c.Cond) > 0 {
			out = out.or(cond.failed)
		}
		return either(out)
	case *syntax.CaseClause:
		w.single(c.Word, in)
		for _, item := range c.Items {
			for _, pattern := range item.Patterns {
				w.single(pattern, in)
			}
			in = in.or(w.list(item.Stmts, in).any())
		}
	case *syntax.WhileClause:
		return either(w.repeat(slices.Concat(c.Cond, c.Do), in))
	case *syntax.ForClause:
		return either(w.forLoop(c, in))
	case *syntax.FuncDecl:
		w.define(c, in)
	case *syntax.DeclClause:
		return either(w.declare(c, in))
	case *syntax.TestClause:
		w.test(c.X, spanOf(c), in)
	case *syntax.ArithmCmd:
		w.arithmetic(c.X, spanOf(c), in)
		in.vars = nil
	default:
		w.doubt(spanOf(c), "is syntax that is not followed")
		w.inside(c, in)
		in.vars = nil
	}
	return either(in)
}

// inside walks the statements and words below a node that is not understood.
func (w *walker) inside(node syntax.Node, in state) {
	depth := 0
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil:
			depth--
			return true
		case *syntax.Stmt:
			w.stmt(n, in)
			return false
		}
		if depth++; depth > maxDepth {
			w.script.Overflow = true
		}
		return w.spend(1)
	})
}

func (w *walker) binary(c *syntax.BinaryCmd, in state) outcome {
	downloads := w.downloads
	left := w.stmt(c.X, in)
	switch c.Op {
	case syntax.AndStmt:
		right := w.stmt(c.Y, left.ok)
		return outcome{right.ok, left.failed.or(right.failed)}
	case syntax.OrStmt:
		right := w.stmt(c.Y, left.failed)
		return outcome{left.ok.or(right.ok), right.failed}
	}
	w.stdin = stdin{piped: true, text: w.printed(c.X, in), download: w.stdin.download || w.downloads > downloads}
	// zsh runs the end of a pipeline in the shell itself, and bash does not.
	return either(in.or(w.stmt(c.Y, in).any()))
}

// turn walks a loop's or function's body once, and returns every state it can end in.
func (w *walker) turn(body []*syntax.Stmt, in state) state {
	out := w.list(body, in).any()
	if w.leaving != nil {
		out = out.or(*w.leaving)
	}
	return out
}

// repeat walks a body that runs any number of times, until nothing more changes.
func (w *walker) repeat(body []*syntax.Stmt, in state) state {
	for turns := 0; w.spend(1); turns++ {
		next := in
		for _, s := range body {
			next = next.or(w.turn([]*syntax.Stmt{s}, next))
		}
		moved := len(next.dirs) != len(in.dirs)
		settled := maps.Equal(next.vars, in.vars) && next.home == in.home && len(next.args) == len(in.args)
		if moved && turns > 0 {
			next, moved = next.lost(), !slices.Contains(in.dirs, "")
		}
		if in = next; settled && !moved {
			break
		}
	}
	return in
}

func (w *walker) forLoop(c *syntax.ForClause, in state) state {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok || c.Select || !iter.InPos.IsValid() {
		w.doubt(spanOf(c.Loop), "is a loop whose values are not known")
		w.inside(c.Loop, in)
		in.vars = nil
		return w.repeat(c.Do, in)
	}
	name := iter.Name.Value
	if !private(name) {
		w.doubt(spanOf(iter), "sets "+name+", which is not known to be harmless")
	}
	items := w.words(iter.Items, in)
	if len(items) == 0 || len(items) > maxTurns || slices.ContainsFunc(items, Word.Unknown) {
		value := Word{Text: Hole, Origin: Printed}
		for _, item := range items {
			value.Origin = max(value.Origin, item.Origin)
		}
		in = w.repeat(c.Do, in.set(name, value))
		items = slices.DeleteFunc(items[:min(len(items), maxTurns)], Word.Unknown)
	}
	out := in
	for _, item := range items {
		in = w.turn(c.Do, in.set(name, Word{Text: item.Text}))
		out = out.or(in)
	}
	return out.forget(name)
}

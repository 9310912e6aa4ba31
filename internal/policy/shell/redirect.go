package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func digits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// IsStream reports whether a path is /dev/null or a descriptor that is already open.
func IsStream(path string) bool {
	switch path {
	case "/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/0", "/dev/fd/1", "/dev/fd/2", "/dev/fd/63":
		return true
	}
	return false
}

func (w *walker) redirect(r *syntax.Redirect, in state) {
	at := span{int(r.Pos().Offset()), int(r.Word.End().Offset())}
	if r.N != nil && !digits(r.N.Value) {
		w.doubt(at, "stores a descriptor in a variable")
	}
	downloads := w.downloads
	defer func() { w.stdin.download = w.stdin.download || w.downloads > downloads }()
	if r.N != nil && strings.Trim(r.N.Value, "0") == "" {
		w.stdin.piped = false
	}
	kind := Output
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		text := w.document(r, in)
		if w.stdin.text = &text; text.Origin == Environment {
			w.doubt(at, "feeds in a variable whose value is not known")
		}
		return
	case syntax.RdrIn, syntax.DplIn:
		kind, w.stdin.text, w.stdin.piped = Input, nil, false
	}
	for _, target := range w.words([]*syntax.Word{r.Word}, in) {
		copies := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && (target.Text == "-" || digits(target.Text))
		// Opening /dev/stdout to write truncates whatever file it stands for, even one opened to read.
		if (kind == Input && r.N != nil && r.N.Value != "0") || (copies && strings.Trim(target.Text, "0") == "") {
			w.doubt(at, "puts a file that is open for reading on another descriptor")
		}
		stream := IsStream(target.Text) && (kind == Input || (target.Text != "/dev/stdin" && target.Text != "/dev/fd/0"))
		if target.Unknown() || (!copies && !stream) {
			w.emit(at, Step{Kind: kind, Args: []Word{target}, Dirs: in.dirs})
		}
	}
}

// document returns the text of a here-document or here-string.
func (w *walker) document(r *syntax.Redirect, in state) Word {
	switch {
	case r.Op == syntax.WordHdoc:
		return w.single(r.Word, in)
	case r.Hdoc == nil:
		return Word{}
	case r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`):
		if lit, ok := r.Hdoc.Parts[0].(*syntax.Lit); ok && len(r.Hdoc.Parts) == 1 {
			return Word{Text: lit.Value}
		}
	}
	// Unlike in double quotes, a backslash before a double quote stays.
	parts := make([]syntax.WordPart, len(r.Hdoc.Parts))
	for i, part := range r.Hdoc.Parts {
		if parts[i] = part; isLiteral(part) {
			parts[i] = &syntax.SglQuoted{Value: unescape(part.(*syntax.Lit).Value, "$`\\")}
		}
	}
	return w.joined(parts, in, true)
}

func isLiteral(part syntax.WordPart) bool {
	_, ok := part.(*syntax.Lit)
	return ok
}

// substitute walks a command substitution and returns its output.
func (w *walker) substitute(c *syntax.CmdSubst, in state) Word {
	at := spanOf(c)
	if c.TempFile || c.ReplyVar || (c.Backquotes && at.start < at.end && at.end <= len(w.text) && strings.Contains(w.text[at.start:at.end], `\`)) {
		w.doubt(at, "is a substitution that shells read in different ways")
	}
	w.list(c.Stmts, in)
	if len(c.Stmts) == 1 {
		if out := w.printed(c.Stmts[0], in); out != nil {
			return Word{Text: strings.TrimRight(out.Text, "\n"), Origin: out.Origin}
		}
	}
	return Word{Text: Hole, Origin: Printed}
}

// printed returns the output of a statement that has been walked, if the source
// shows it: that of pwd, echo, printf, or cat with a here-document.
func (w *walker) printed(s *syntax.Stmt, in state) *Word {
	if pipe, ok := s.Cmd.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) && len(s.Redirs) == 0 {
		s = pipe.Y
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || len(w.script.Steps) == 0 || w.script.Overflow {
		return nil
	}
	last := w.script.Steps[len(w.script.Steps)-1]
	if last.Kind != Command || last.Args[0].Text != call.Args[0].Lit() || w.functions[last.Program].body != nil {
		return nil
	}
	var out Word
	switch args := last.Args[1:]; {
	case last.Program == "cat" && len(args) == 0 && len(s.Redirs) == 1 && s.Redirs[0].N == nil && s.Redirs[0].Hdoc != nil:
		if out = w.document(s.Redirs[0], in); s.Redirs[0].Op == syntax.DashHdoc {
			out.Origin = max(out.Origin, Printed)
		}
		return &out
	case len(s.Redirs) > 0:
		return nil
	case last.Program == "pwd" && len(args) == 0:
		out = in.forget("PWD").lookup("PWD")
		return &out
	case last.Program == "echo" || last.Program == "printf":
		if len(args) > 1 && (strings.HasPrefix(args[0].Text, "-") || strings.HasPrefix(args[0].Text, "%")) {
			args = args[1:]
		}
		// This is close enough for a deny rule, and too loose to allow anything by.
		out = spaced(args)
		out.Text, out.Origin = strings.ReplaceAll(out.Text, `\n`, "\n"), max(out.Origin, Printed)
		return &out
	}
	return nil
}

// test walks [[ ]] as uses of the test command.
func (w *walker) test(x syntax.TestExpr, at span, in state) {
	w.depth++
	defer func() { w.depth-- }()
	if !w.spend(1) {
		return
	}
	run := func(args ...Word) {
		w.emit(at, Step{Kind: Command, Program: "test", Args: append([]Word{{Text: "test"}}, args...), Dirs: in.dirs})
	}
	switch x := x.(type) {
	case *syntax.Word:
		run(Word{Text: "-n"}, w.single(x, in))
	case *syntax.ParenTest:
		w.test(x.X, at, in)
	case *syntax.UnaryTest:
		if word, ok := x.X.(*syntax.Word); ok && x.Op != syntax.TsNot {
			run(Word{Text: x.Op.String()}, w.single(word, in))
		} else {
			w.test(x.X, at, in)
		}
	case *syntax.BinaryTest:
		left, okLeft := x.X.(*syntax.Word)
		right, okRight := x.Y.(*syntax.Word)
		if okLeft && okRight && x.Op != syntax.AndTest && x.Op != syntax.OrTest {
			run(w.single(left, in), Word{Text: x.Op.String()}, w.single(right, in))
		} else {
			w.test(x.X, at, in)
			w.test(x.Y, at, in)
		}
	}
}

package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Hole stands in a word's text for a piece that is not known.
const Hole = "\x00"

// Origin is where the least certain piece of a word comes from.
type Origin int

// The origins, from most to least certain.
const (
	// Literal text is fixed by the source.
	Literal Origin = iota
	// Printed text comes from a command that is itself a step, or is harmless to show.
	Printed
	// Listed words are the file names that find or xargs supplies.
	Listed
	// Environment text could be anything, a credential included.
	Environment
)

// Word is one argument after expansion.
type Word struct {
	Text   string
	Origin Origin
	// Glob is the pattern that the word was expanded from, if any.
	Glob string
	// Variable names a variable of unknown value in the word, if any.
	Variable string
}

// Known reports whether the source fixes the whole word.
func (w Word) Known() bool { return w.Origin == Literal }

// Unknown is the opposite of Known.
func (w Word) Unknown() bool { return w.Origin != Literal }

// field is a word under construction.
type field struct {
	word Word
	// pattern is the text with quoted glob characters escaped.
	text, pattern []byte
	wild, started bool
	// brace is the length of text at the last unquoted { that is still open.
	brace int
}

// expansion turns the parts of one word into fields.
type expansion struct {
	*walker
	in state
	// whole turns off splitting, as in an assignment.
	whole bool
	done  []field
	field
}

func (e *expansion) quoted(text string) {
	if e.expanded += len(text); !e.spend(0) {
		return
	}
	e.text, e.started = append(e.text, text...), true
	for i := range len(text) {
		if strings.IndexByte(globCharacters, text[i]) >= 0 {
			e.pattern = append(e.pattern, '\\')
		}
		e.pattern = append(e.pattern, text[i])
	}
}

func (e *expansion) bare(text string) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			e.quoted(text[i : i+1])
		default:
			e.text, e.pattern, e.started = append(e.text, c), append(e.pattern, c), true
			e.wild = e.wild || c == '*' || c == '?' || c == '['
			e.noteBrace(c)
		}
	}
	e.expanded += len(text)
}

func (e *expansion) hole(origin Origin) {
	e.quoted(Hole)
	e.word.Origin = max(e.word.Origin, origin)
}

func (e *expansion) flush() {
	if e.started {
		e.word.Text = string(e.text)
		e.done = append(e.done, e.field)
	}
	e.field = field{}
}

// value adds the result of an expansion. Unquoted, bash splits and globs it and
// zsh may not, so it is split for the sake of deny rules, and doubted.
func (e *expansion) value(v Word, quoted bool, at span) {
	if v.Variable != "" {
		e.word.Variable = v.Variable
	}
	if quoted || e.whole || !strings.ContainsAny(v.Text, " \t\n*?[") {
		if quoted || v.Text != "" {
			e.quoted(v.Text)
		}
		e.word.Origin = max(e.word.Origin, v.Origin)
		return
	}
	e.doubt(at, "is split or globbed by some shells and not by others")
	for i, piece := range strings.Fields(v.Text) {
		if !e.spend(1) {
			return
		}
		if i > 0 {
			e.flush()
		}
		e.bare(piece)
		e.word.Origin = max(e.word.Origin, v.Origin)
	}
}

func (e *expansion) parts(parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			switch {
			case quoted:
				e.quoted(unescape(p.Value, "$`\"\\"))
			case len(e.text) == 0 && len(e.done) == 0:
				e.bare(e.opening(p.Value, i == len(parts)-1))
			default:
				e.bare(p.Value)
			}
		case *syntax.SglQuoted:
			text, exact := p.Value, true
			if p.Dollar {
				text, exact = decodeANSI(text)
			}
			if e.quoted(text); !exact {
				e.word.Origin = Environment
			}
		case *syntax.DblQuoted:
			if p.Dollar {
				e.doubt(spanOf(p), "is translated by bash and not by zsh")
			}
			e.started = e.started || len(p.Parts) == 0
			e.parts(p.Parts, true)
		case *syntax.ParamExp:
			e.parameter(p, parts[i+1:], quoted)
		case *syntax.CmdSubst:
			e.value(e.substitute(p, e.in), quoted, spanOf(p))
		case *syntax.ProcSubst:
			e.list(p.Stmts, e.in)
			e.quoted("/dev/fd/63")
		case *syntax.ArithmExp:
			e.arithmetic(p.X, spanOf(p), e.in)
			e.hole(Printed)
		default:
			e.emit(spanOf(p), Step{Kind: Unparsed, Doubt: "is a pattern that can run commands"})
			e.hole(Environment)
		}
	}
}

// opening expands what is special at the start of a word, and returns the rest.
func (e *expansion) opening(text string, last bool) string {
	switch {
	case strings.HasPrefix(text, "~"):
		name, _, slash := strings.Cut(text[1:], "/")
		if name == "" && e.in.home != "" && (slash || last) {
			e.quoted(e.in.home)
		} else {
			e.hole(Printed)
		}
		return text[1+len(name):]
	case !e.whole && strings.HasPrefix(text, "=") && (!last || strings.Trim(text, "=~") != ""):
		e.hole(Printed) // zsh puts the path of the program here
		return "/" + text[1:]
	}
	return text
}

// words expands the words of a command: braces, tildes, variables, substitutions and globs.
func (w *walker) words(words []*syntax.Word, in state) []Word {
	out := make([]Word, 0, len(words))
	for _, word := range words {
		if !w.spend(1) {
			break
		}
		if lit, ok := word.Parts[0].(*syntax.Lit); ok && len(word.Parts) == 1 && !strings.ContainsAny(lit.Value, `\*?[{~=`) {
			w.expanded += len(lit.Value)
			out = append(out, Word{Text: lit.Value})
			continue
		}
		for _, parts := range w.braces(word) {
			e := expansion{walker: w, in: in}
			e.parts(parts, false)
			e.flush()
			for _, f := range e.done {
				if f.wild && f.word.Known() {
					out = append(out, w.glob(f.word.Text, string(f.pattern), spanOf(word), in)...)
				} else {
					out = append(out, f.word)
				}
			}
		}
	}
	return slices.Clip(out)
}

// single expands a word that is neither split nor globbed.
func (w *walker) single(word *syntax.Word, in state) Word {
	if word == nil {
		return Word{}
	}
	return w.joined(word.Parts, in, false)
}

func (w *walker) joined(parts []syntax.WordPart, in state, quoted bool) Word {
	e := expansion{walker: w, in: in, whole: true}
	e.parts(parts, quoted)
	e.word.Text = string(e.text)
	return e.word
}

// spaced joins words with spaces, as eval and echo do.
func spaced(words []Word) Word {
	var all Word
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i], all.Origin = word.Text, max(all.Origin, word.Origin)
	}
	all.Text = strings.Join(texts, " ")
	return all
}

package card

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gatehouse/gatehouse/internal/visible"
	"github.com/gatehouse/gatehouse/tui/look"
)

// longestColoured is the largest command that is parsed for its colours.
const longestColoured = 16 << 10

// command adds shell source in colour, with the given parts marked.
func (s *sheet) command(source string, marks []string) {
	source = strings.TrimRight(source, "\n")
	prompt := look.Dim.Text("$ ")
	if len(source) > longestColoured {
		s.text(rowsOf("", source, look.Plain))
		return
	}
	roles, marked := colour(source), make([]bool, len(source))
	for _, mark := range marks {
		if mark == strings.TrimSpace(source) {
			continue // marking all of it would say nothing
		}
		for from := 0; mark != "" && strings.Contains(source[from:], mark); {
			at := from + strings.Index(source[from:], mark)
			for from = at; from < at+len(mark); from++ {
				marked[from] = true
			}
		}
	}
	start := 0
	for text := range strings.SplitSeq(source, "\n") {
		var line look.Line
		for end := start + len(text); start < end; {
			stop := start + 1
			for stop < end && roles[stop] == roles[start] && marked[stop] == marked[start] {
				stop++
			}
			piece := roles[start].Text(visible.Lines(source[start:stop])[0])
			if marked[start] {
				piece = piece.On(look.Marked)
			}
			line, start = append(line, piece...), stop
		}
		s.lines = append(s.lines, look.Hang(prompt, line, s.width)...)
		prompt, start = look.Space(2), start+1
	}
}

// colour returns the role of each byte. Source that does not parse stays plain.
func colour(source string) []look.Role {
	roles := make([]look.Role, len(source))
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return roles
	}
	paint := func(from syntax.Pos, to uint, role look.Role) {
		for i := from.Offset(); i < min(to, uint(len(roles))); i++ {
			roles[i] = role
		}
	}
	whole := func(n syntax.Node, role look.Role) { paint(n.Pos(), n.End().Offset(), role) }
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CallExpr:
			for i, word := range n.Args {
				if i == 0 {
					whole(word, look.Heading)
				} else if strings.HasPrefix(word.Lit(), "-") {
					whole(word, look.Key)
				}
			}
		case *syntax.SglQuoted, *syntax.DblQuoted:
			whole(n, look.Literal)
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.Assign:
			whole(n, look.Change)
		case *syntax.BinaryCmd:
			paint(n.OpPos, n.OpPos.Offset()+uint(len(n.Op.String())), look.Urgent)
		case *syntax.Redirect:
			paint(n.OpPos, n.OpPos.Offset()+uint(len(n.Op.String())), look.Urgent)
		case *syntax.Comment:
			whole(n, look.Dim)
		}
		return true
	})
	return roles
}

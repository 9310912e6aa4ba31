package card

import (
	"regexp"
	"strings"

	"github.com/gatehouse/gatehouse/internal/toolcall"
	"github.com/gatehouse/gatehouse/internal/visible"
	"github.com/gatehouse/gatehouse/tui/look"
)

var (
	headingMark = regexp.MustCompile(`^#{1,6} +`)
	listMark    = regexp.MustCompile(`^ {0,12}([-*+]|\d{1,3}[.)]) `)
	inlineMark  = regexp.MustCompile("`[^`]+`|\\*\\*[^*]+\\*\\*")
)

// markdown adds a plan for reading. It drops only the marks of headings, bold and
// code, so a link's target or a comment is as visible as the rest.
func (s *sheet) markdown(text string) {
	fenced := false
	for _, line := range visible.Lines(strings.TrimSpace(text)) {
		var label, body look.Line
		switch bullet := listMark.FindString(line); {
		case strings.HasPrefix(strings.TrimSpace(line), "```"):
			fenced, body = !fenced, look.Dim.Text(line)
		case fenced:
			label, body = look.Border.Text("│ "), look.Literal.Text(line)
		case headingMark.MatchString(line):
			body = look.Heading.Text(headingMark.ReplaceAllString(line, ""))
		default:
			label, body = look.Accent.Text(bullet), inline(line[len(bullet):])
		}
		s.lines = append(s.lines, look.Hang(label, body, s.width)...)
	}
}

func inline(text string) (line look.Line) {
	const most = 200
	done := 0
	for _, at := range inlineMark.FindAllStringIndex(text, most) {
		role, mark := look.Strong, len("**")
		if text[at[0]] == '`' {
			role, mark = look.Literal, len("`")
		}
		line = look.Join(line, look.Plain.Text(text[done:at[0]]), role.Text(text[at[0]+mark:at[1]-mark]))
		done = at[1]
	}
	return look.Join(line, look.Plain.Text(text[done:]))
}

// Question lays out a question. mark returns what stands before each option.
func Question(q toolcall.Question, w int, mark func(option int) look.Line) (lines []look.Line, starts []int) {
	heading := look.List(look.Accent.Text(q.Header), look.Strong.Text(q.Text))
	if q.Several {
		heading = look.Join(heading, look.Dim.Text("  (any number)"))
	}
	lines = heading.Wrap(w)
	for i, option := range q.Options {
		label := mark(i)
		starts = append(starts, len(lines))
		lines = append(lines, look.Hang(label, look.List(look.Plain.Text(option.Label), look.Dim.Text(option.Description)), w)...)
		for _, r := range fileRows(option.Preview) {
			lines = append(lines, look.Hang(look.Join(look.Space(label.Width()), look.Border.Text("│ ")), look.Dim.Text(r.text), w)...)
		}
	}
	return lines, starts
}

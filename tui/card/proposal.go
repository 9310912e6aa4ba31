package card

import (
	"slices"

	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/visible"
	"github.com/gatehouse/gatehouse/tui/look"
)

// factLabels is the width of the labels that gatehouse itself writes.
const factLabels = 12

// parts is a proposal as rows: everything that a verdict binds.
type parts struct{ subject, tool, fields, preview, says []row }

func partsOf(p gate.Proposal) parts {
	s := parts{
		// One line each: a subject of several could pose as the fields below it.
		subject: rowsOf("", visible.Line(p.Subject), look.Strong), tool: rowsOf("Tool", visible.Line(p.Tool), look.Accent),
		fields: fieldRows(p.Payload),
	}
	if p.Preview != "" {
		s.preview = rowsOf("Preview", p.Preview, look.Plain)
	}
	for i, point := range p.Summary {
		rows := rowsOf("Agent says", point, look.Plain)
		rows[0].more, rows[0].bullet = i > 0, len(p.Summary) > 1
		s.says = append(s.says, rows...)
	}
	return s
}

func fieldRows(p payload.Payload) (rows []row) {
	for _, f := range p.Fields() {
		role := look.Literal
		if f.Text {
			role = look.Plain
		}
		rows = append(rows, rowsOf(f.Key, f.Value, role)...)
	}
	return rows
}

// since marks how s differs from an earlier proposal.
func (s parts) since(earlier parts) parts {
	// Keys that only moved are no difference.
	place := map[string]int{}
	for i, r := range slices.Backward(s.fields) {
		place[r.label] = i
	}
	last := -1
	for _, r := range earlier.fields {
		if _, kept := place[r.label]; !kept {
			place[r.label] = last
		}
		last = place[r.label]
	}
	slices.SortStableFunc(earlier.fields, func(a, b row) int { return place[a.label] - place[b.label] })
	return parts{
		compare(earlier.subject, s.subject), compare(earlier.tool, s.tool), compare(earlier.fields, s.fields),
		compare(earlier.preview, s.preview), compare(earlier.says, s.says),
	}
}

// changes keeps only what differs.
func (s parts) changes() parts {
	return parts{around(s.subject, 0), around(s.tool, 0), around(s.fields, 0), around(s.preview, 0), around(s.says, 0)}
}

// sheet gathers the lines of one card.
type sheet struct {
	lines []look.Line
	width int
	signs bool
}

// gap adds one blank line, unless the sheet is empty or already ends in one.
func (s *sheet) gap() {
	if n := len(s.lines); n > 0 && s.lines[n-1] != nil {
		s.lines = append(s.lines, nil)
	}
}

// note adds a line of gatehouse's own, wrapped beside its symbol.
func (s *sheet) note(symbol, text look.Line) {
	s.lines = append(s.lines, look.Hang(look.Join(symbol, look.Space(1)), text, s.width)...)
}

func (s *sheet) text(rows []row) {
	s.lines = append(s.lines, table{width: s.width, signs: s.signs}.draw(rows)...)
}

func (s *sheet) facts(rows ...[]row) {
	s.lines = append(s.lines, table{s.width, factLabels, look.Dim, s.signs}.draw(slices.Concat(rows...))...)
}

// action adds the tool and its payload, with one column of values.
func (s *sheet) action(tool, fields []row) {
	t := table{s.width, factLabels, look.Dim, s.signs}.fitLabels(fields)
	s.lines = append(s.lines, t.draw(tool)...)
	t.labelRole = look.Key
	s.lines = append(s.lines, t.draw(fields)...)
}

func fact(label, text string) []row {
	if text == "" {
		return nil
	}
	return rowsOf(label, text, look.Plain)
}

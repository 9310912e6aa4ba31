// Package look draws. Text can only get into a Line through visible.Line, and
// only a Theme turns Lines into escape codes, so nothing that an agent wrote
// reaches the terminal raw.
package look

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gatehouse/gatehouse/internal/visible"
)

// Role is what a piece of text is for. The theme gives each role its style.
type Role uint8

// The roles.
const (
	Plain Role = iota
	Strong
	Dim
	Border
	Accent
	Heading
	Good
	Bad
	Warn
	Change
	Key
	Literal
	Added
	Removed
	Urgent
	Cursor
	Brand
	WarnBadge
	BadBadge
	Hidden
	roles
)

// Fill is the background of a row.
type Fill uint8

// The fills.
const (
	NoFill Fill = iota
	Selected
	Inserted
	Deleted
	// Marked is for part of a row, and is underlined too.
	Marked
	fills
)

type span struct {
	text  string
	width int
	role  Role
	fill  Fill
}

// Line is styled text with no line end. Its methods never change it.
type Line []span

// Text returns s in this role, with hidden characters made visible.
func (r Role) Text(s string) Line {
	s = visible.Line(s)
	return Line{{text: s, width: width(s), role: r}}
}

// Textf is Text with formatting.
func (r Role) Textf(format string, args ...any) Line { return r.Text(fmt.Sprintf(format, args...)) }

func width(s string) int {
	if visible.Plain(s) {
		return len(s)
	}
	return ansi.StringWidth(s)
}

// Space returns n blank cells.
func Space(n int) Line { return Plain.Repeat(" ", n) }

// Repeat returns n copies of a character that is one cell wide.
func (r Role) Repeat(char string, n int) Line {
	n = max(n, 0)
	return Line{{text: strings.Repeat(visible.Line(char), n), width: n, role: r}}
}

// Join puts lines side by side.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// List joins those parts that are not empty with a dot between them.
func List(parts ...Line) Line {
	var line Line
	for _, part := range parts {
		if part.Width() > 0 && len(line) > 0 {
			line = append(line, Dim.Text(" · ")...)
		}
		if part.Width() > 0 {
			line = append(line, part...)
		}
	}
	return line
}

// Width is the number of cells that the line takes.
func (l Line) Width() (cells int) {
	for _, s := range l {
		cells += s.width
	}
	return cells
}

// String returns the text without its styles.
func (l Line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

// On returns the line with a background.
func (l Line) On(fill Fill) Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].fill = fill
	}
	return l
}

// As returns the line with all of it in one role.
func (l Line) As(role Role) Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].role = role
	}
	return l
}

// Cut returns at most w cells, ending in "…" if anything was left out.
func (l Line) Cut(w int) Line {
	if l.Width() <= w {
		return l
	}
	if w <= 0 {
		return nil
	}
	head, rest := l.Split(w - 1)
	return append(head, span{"…", 1, rest[0].role, rest[0].fill})
}

// Fit cuts or pads the line to exactly w cells.
func (l Line) Fit(w int) Line {
	l = l.Cut(w)
	return Join(l, Space(w-l.Width()))
}

// Right pads the line on its left to w cells.
func (l Line) Right(w int) Line { return Join(Space(w-l.Width()), l) }

// Spread puts left and right at the two ends of w cells, cutting left if need be.
func Spread(left, right Line, w int) Line {
	if right = right.Cut(w); right.Width() == 0 {
		return left.Fit(w)
	}
	return Join(left.Cut(w-right.Width()-1).Fit(w-right.Width()), right)
}

// Split returns what fits in w cells, and the rest.
func (l Line) Split(w int) (head, rest Line) {
	for i, s := range l {
		if s.width <= w {
			w -= s.width
			continue
		}
		a, b := s.splitAt(prefix(s.text, w))
		return append(slices.Clone(l[:i]), a), append(Line{b}, l[i+1:]...)
	}
	return slices.Clip(l), nil
}

func (s span) splitAt(bytes int) (head, rest span) {
	head, rest = s, s
	head.text, rest.text = s.text[:bytes], s.text[bytes:]
	head.width = width(head.text)
	rest.width -= head.width
	return head, rest
}

// prefix returns how many bytes of s fit in w cells. It looks no further into s
// than that, so wrapping a long line takes linear time.
func prefix(s string, w int) (bytes int) {
	if w < len(s) && visible.Plain(s[:max(w, 0)+1]) {
		return max(w, 0)
	}
	for bytes < len(s) {
		cluster, cells := ansi.FirstGraphemeCluster(s[bytes:], ansi.GraphemeWidth)
		if w -= cells; w < 0 {
			break
		}
		bytes += len(cluster)
	}
	return bytes
}

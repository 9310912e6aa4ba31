package look

// Section is a titled part of a box.
type Section struct {
	// Title and Note stand at the two ends of the border above the rows.
	Title, Note Line
	// Rows are cut or padded to the section. A row's fill runs from edge to edge.
	Rows []Line
	// Height is the number of rows, without the border.
	Height int
}

// Inner is how many cells a row has in a box that is w wide.
func Inner(w int) int { return w - 4 }

// Box is a frame around one or more sections.
type Box struct {
	Width    int
	Sections []Section
	// Note stands at the right of the bottom border.
	Note    Line
	Focused bool
}

// Lines draws the box. It takes one line more than its sections' rows and titles.
func (b Box) Lines() []Line {
	edge := Border
	if b.Focused {
		edge = Accent
	}
	side := edge.Text("│")
	var lines []Line
	left, right := "╭", "╮"
	for _, s := range b.Sections {
		lines = append(lines, b.rule(edge, left, s.Title, s.Note, right))
		for i := range s.Height {
			var row Line
			if i < len(s.Rows) {
				row = s.Rows[i]
			}
			padded := Join(Space(1), row.Fit(Inner(b.Width)), Space(1))
			if len(row) > 0 && row[0].fill != NoFill && row[0].fill != Marked {
				padded = padded.On(row[0].fill)
			}
			lines = append(lines, Join(side, padded, side))
		}
		left, right = "├", "┤"
	}
	return append(lines, b.rule(edge, "╰", nil, b.Note, "╯"))
}

func (b Box) rule(edge Role, left string, title, note Line, right string) Line {
	pad := func(l Line, w int) Line {
		if l.Width() == 0 || w < 4 {
			return nil
		}
		return Join(Space(1), l.Cut(w-2), Space(1))
	}
	room := Inner(b.Width)
	note = pad(note, room)
	title = pad(title, room-note.Width()-1)
	return Join(edge.Text(left+"─"), title, edge.Repeat("─", room-title.Width()-note.Width()), note, edge.Text("─"+right))
}

// Beside puts two blocks of the same height side by side.
func Beside(left, right []Line) []Line {
	lines := make([]Line, len(left))
	for i := range lines {
		lines[i] = Join(left[i], right[i])
	}
	return lines
}

// Centre puts a block in the middle of w by h cells, keeping its left edge straight.
func Centre(block []Line, w, h int) []Line {
	widest := 0
	for _, line := range block {
		widest = max(widest, line.Width())
	}
	lines := make([]Line, max(0, (h-len(block))/2))
	for _, line := range block {
		lines = append(lines, Join(Space((w-widest)/2), line))
	}
	return lines
}

// Overlay writes text over a line, starting at a cell.
func Overlay(line, text Line, at int) Line {
	head, _ := line.Split(at)
	_, tail := line.Split(at + text.Width())
	return Join(head, text, tail)
}

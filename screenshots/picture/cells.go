package picture

import (
	"image"
	"iter"

	"github.com/gatehouse/gatehouse/internal/terminal"
)

// Offsets in pixels from the top of a cell.
const (
	baseline         = 26
	underlineTop     = 29
	strikethroughTop = 18
)

// drawCells lays every background before any text, because italics and
// accents reach into neighbouring cells.
func (c canvas) drawCells(rows [][]terminal.Cell) {
	for area, cell := range placed(rows) {
		_, paper := c.theme.colours(cell)
		c.fill(area, paper)
	}
	for area, cell := range placed(rows) {
		if !cell.Style.Has(terminal.Conceal) {
			c.drawText(area, cell)
		}
	}
}

func (c canvas) drawText(area image.Rectangle, cell terminal.Cell) {
	ink, _ := c.theme.colours(cell)
	c.paint(c.glyphs.cell(cell), area.Min, ink)

	rule := image.Rect(area.Min.X, area.Min.Y, area.Max.X, area.Min.Y+light)
	if cell.Style.Has(terminal.Underline) {
		c.fill(rule.Add(image.Pt(0, underlineTop)), ink)
	}
	if cell.Style.Has(terminal.Strikethrough) {
		c.fill(rule.Add(image.Pt(0, strikethroughTop)), ink)
	}
}

// placed yields each cell with the pixels that it covers. A wide cell covers
// its right-hand neighbour, which is left out.
func placed(rows [][]terminal.Cell) iter.Seq2[image.Rectangle, terminal.Cell] {
	return func(yield func(image.Rectangle, terminal.Cell) bool) {
		for y, row := range rows {
			for x, cell := range row {
				area := image.Rectangle{Min: cellOrigin(x, y), Max: cellOrigin(x+cell.Width, y+1)}
				if cell.Width > 0 && !yield(area, cell) {
					return
				}
			}
		}
	}
}

package picture

import "image"

// Stroke widths in pixels.
const (
	light = 2
	heavy = 4
)

// arms says which edges of a cell are joined to its centre.
type arms struct{ left, right, up, down bool }

var junctions = []struct {
	light, heavy rune
	arms         arms
}{
	{'─', '━', arms{left: true, right: true}},
	{'│', '┃', arms{up: true, down: true}},
	{'┌', '┏', arms{right: true, down: true}},
	{'┐', '┓', arms{left: true, down: true}},
	{'└', '┗', arms{right: true, up: true}},
	{'┘', '┛', arms{left: true, up: true}},
	{'├', '┣', arms{right: true, up: true, down: true}},
	{'┤', '┫', arms{left: true, up: true, down: true}},
	{'┬', '┳', arms{left: true, right: true, down: true}},
	{'┴', '┻', arms{left: true, right: true, up: true}},
	{'┼', '╋', arms{left: true, right: true, up: true, down: true}},
}

// bends gives the directions in which the two ends of a rounded corner leave.
var bends = map[rune]image.Point{'╭': {1, 1}, '╮': {-1, 1}, '╰': {1, -1}, '╯': {-1, -1}}

var (
	cellBounds = image.Rect(0, 0, cellWidth, cellHeight)
	cellCentre = image.Pt(cellWidth/2, cellHeight/2)
)

// shape returns the mask of a box-drawing or block character, or nil for any
// other. A font's own versions stop short of the next row.
func shape(r rune) *image.Alpha {
	for _, j := range junctions {
		switch r {
		case j.light:
			return junction(j.arms, light)
		case j.heavy:
			return junction(j.arms, heavy)
		}
	}
	if towards, ok := bends[r]; ok {
		return bend(towards)
	}
	return block(r)
}

func junction(a arms, stroke int) *image.Alpha {
	mask := image.NewAlpha(cellBounds)
	hub := image.Rectangle{Min: cellCentre, Max: cellCentre}.Inset(-stroke / 2)
	across, along := hub, hub
	if a.left {
		across.Min.X = 0
	}
	if a.right {
		across.Max.X = cellWidth
	}
	if a.up {
		along.Min.Y = 0
	}
	if a.down {
		along.Max.Y = cellHeight
	}
	cover(mask, across, 0xff)
	cover(mask, along, 0xff)
	return mask
}

// bend cuts one corner out of the outline of a box far larger than the cell.
func bend(towards image.Point) *image.Alpha {
	const radius = cellWidth / 2
	box := image.Rectangle{Min: cellCentre, Max: cellCentre.Add(towards.Mul(2 * cellHeight))}.Canon()
	return outline(box.Inset(-light/2), radius).SubImage(cellBounds).(*image.Alpha)
}

func block(r rune) *image.Alpha {
	area, alpha := cellBounds, uint8(0xff)
	switch {
	case r >= '▁' && r <= '█':
		area.Min.Y = cellHeight - cellHeight*int(r-'▁'+1)/8
	case r >= '▉' && r <= '▏':
		area.Max.X = cellWidth * int('▏'-r+1) / 8
	case r >= '░' && r <= '▓':
		// A flat tint: a dot pattern shimmers when a browser scales it.
		alpha = 0x40 * uint8(r-'░'+1)
	case r == '▀':
		area.Max.Y = cellHeight / 2
	case r == '▔':
		area.Max.Y = cellHeight / 8
	case r == '▐':
		area.Min.X = cellWidth / 2
	case r == '▕':
		area.Min.X = cellWidth * 7 / 8
	default:
		return nil
	}
	mask := image.NewAlpha(cellBounds)
	cover(mask, area, alpha)
	return mask
}

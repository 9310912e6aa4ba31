package picture

import (
	"image/color"

	"github.com/gatehouse/gatehouse/internal/terminal"
)

// The 16 colours that a terminal chooses for itself: black, red, green,
// yellow, blue, magenta, cyan and white, and then the bright kind of each.
var (
	darkPalette = [16]uint32{
		0x2a2f3a, 0xf0717b, 0x8fce7c, 0xe8c170, 0x6cabf5, 0xc795f0, 0x5fc9d0, 0xc3c9d4,
		0x757e90, 0xff939b, 0xaee39d, 0xf7d992, 0x94c4ff, 0xdbb4fa, 0x8adfe4, 0xf4f6fa,
	}
	lightPalette = [16]uint32{
		0x22262e, 0xc42b38, 0x1f7a37, 0x946200, 0x1a5fcc, 0x8542c7, 0x0f7783, 0xc5cad3,
		0x6b7382, 0xdc4450, 0x2b9147, 0xad7800, 0x3479e6, 0x9c5cdb, 0x1a8e9c, 0xffffff,
	}
)

// faintStrength is how much of its colour faint text keeps, in percent.
const faintStrength = 62

// theme turns the colours that a program names into those on the screen.
type theme struct {
	foreground, background color.RGBA
	palette                *[16]uint32
}

func newTheme(foreground, background color.RGBA) theme {
	t := theme{foreground: foreground, background: background, palette: &darkPalette}
	if color.GrayModel.Convert(background).(color.Gray).Y >= 0x80 {
		t.palette = &lightPalette
	}
	return t
}

// colours returns what a cell's text and its ground are painted with.
func (t theme) colours(cell terminal.Cell) (ink, paper color.RGBA) {
	ink, paper = t.resolve(cell.Foreground, t.foreground), t.resolve(cell.Background, t.background)
	if cell.Style.Has(terminal.Reverse) {
		ink, paper = paper, ink
	}
	if cell.Style.Has(terminal.Faint) {
		ink = mix(paper, ink, faintStrength)
	}
	return ink, paper
}

func (t theme) resolve(c color.Color, unset color.RGBA) color.RGBA {
	if c == nil {
		return unset
	}
	if i, ok := c.(terminal.Indexed); ok && int(i) < len(t.palette) {
		return hex(t.palette[i])
	}
	return color.RGBAModel.Convert(c).(color.RGBA)
}

// tint returns the background moved percent of the way to the foreground.
func (t theme) tint(percent int) color.RGBA { return mix(t.background, t.foreground, percent) }

func mix(from, to color.RGBA, percent int) color.RGBA {
	channel := func(a, b uint8) uint8 { return uint8((int(a)*(100-percent) + int(b)*percent + 50) / 100) }
	return color.RGBA{R: channel(from.R, to.R), G: channel(from.G, to.G), B: channel(from.B, to.B), A: 0xff}
}

func hex(rgb uint32) color.RGBA {
	return color.RGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}

// Package picture draws a terminal snapshot as a window for the README.
//
// It is pure Go with embedded fonts, and the same snapshot always gives the
// same pixels. Pictures are drawn at twice their natural size, so that they
// stay sharp on dense displays.
package picture

import (
	"errors"
	"image"
	"image/color"
	"image/draw"

	"github.com/gatehouse/gatehouse/internal/terminal"
)

// Sizes in pixels. Everything sits on whole pixels, so that edges are crisp
// and every occurrence of a character is the same pattern to the compressor.
const (
	cellWidth  = 16
	cellHeight = 34

	paddingX     = 28
	paddingY     = 20
	barHeight    = 56
	border       = 2
	cornerRadius = 20

	buttonRadius = 10
	buttonPitch  = 34
	buttonsWidth = paddingX + 3*buttonPitch
)

var buttonColours = [...]color.RGBA{hex(0xf2685f), hex(0xf4bd4f), hex(0x5fc454)}

// Draw returns s in a window with rounded corners on a transparent ground. A
// title too long for its bar is cut short. A character that the fonts lack is
// an empty box of the right width, as on a real terminal.
func Draw(s terminal.Snapshot, title string) (image.Image, error) {
	if len(s.Rows) == 0 || len(s.Rows[0]) == 0 {
		return nil, errors.New("draw picture: snapshot has no cells")
	}
	glyphs, err := newGlyphs()
	if err != nil {
		return nil, err
	}
	size := cellOrigin(len(s.Rows[0]), len(s.Rows)).Add(image.Pt(paddingX, paddingY))
	c := canvas{
		img:    image.NewRGBA(image.Rectangle{Max: size}),
		theme:  newTheme(s.Foreground, s.Background),
		glyphs: glyphs,
	}
	c.drawWindow()
	c.drawTitle(title)
	c.drawCells(s.Rows)
	return c.img, nil
}

func cellOrigin(column, row int) image.Point {
	return image.Pt(paddingX+column*cellWidth, barHeight+paddingY+row*cellHeight)
}

type canvas struct {
	img    *image.RGBA
	theme  theme
	glyphs *glyphs
}

// drawWindow tints the bar and the outline towards the text colour, which sets
// them off from any background, and the window from a page of its own colour.
func (c canvas) drawWindow() {
	bounds := c.img.Bounds()
	c.paint(roundedRectangle(bounds, cornerRadius), image.Point{}, c.theme.tint(20))

	inside := roundedRectangle(bounds.Inset(border), cornerRadius-border)
	rows := func(top, bottom int) image.Image {
		return inside.SubImage(image.Rect(0, top, bounds.Max.X, bottom))
	}
	c.paint(rows(0, barHeight), image.Point{}, c.theme.tint(7))
	c.paint(rows(barHeight, bounds.Max.Y), image.Point{}, c.theme.background)

	if bounds.Dx() < buttonsWidth {
		return
	}
	button := roundedRectangle(image.Rect(0, -buttonRadius, 2*buttonRadius, buttonRadius), buttonRadius)
	for i, colour := range buttonColours {
		c.paint(button, image.Pt(paddingX+i*buttonPitch, (border+barHeight)/2), colour)
	}
}

func (c canvas) drawTitle(title string) {
	width := c.img.Bounds().Dx()
	room := (width - 2*buttonsWidth) / titleAdvance
	if room < 1 {
		return
	}
	runes := []rune(title)
	if len(runes) > room {
		runes = append(runes[:room-1], '…')
	}
	dot := image.Pt((width-len(runes)*titleAdvance)/2, barHeight/2+9)
	for _, r := range runes {
		c.paint(c.glyphs.title(r), dot, c.theme.tint(70))
		dot.X += titleAdvance
	}
}

// paint lays colour on the picture through mask, whose origin goes to at.
func (c canvas) paint(mask image.Image, at image.Point, colour color.RGBA) {
	bounds := mask.Bounds()
	draw.DrawMask(c.img, bounds.Add(at), image.NewUniform(colour), image.Point{}, mask, bounds.Min, draw.Over)
}

func (c canvas) fill(r image.Rectangle, colour color.RGBA) {
	draw.Draw(c.img, r, image.NewUniform(colour), image.Point{}, draw.Src)
}

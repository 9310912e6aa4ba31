package terminal

import (
	"image/color"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// Snapshot is the screen at one moment. It shares nothing with its Terminal.
type Snapshot struct {
	// Rows is indexed by row and then column. All rows have the same length.
	Rows [][]Cell
	// Foreground and Background are the default colours.
	Foreground, Background color.RGBA
}

// Cell is one column of one row.
type Cell struct {
	// Text is one grapheme cluster, a space if the cell is blank.
	Text string
	// Width is the number of columns that Text covers. The cell to the right
	// of a wide one is the zero Cell.
	Width int
	// Foreground and Background are nil for the default, an [Indexed] or a
	// [color.RGBA]. They are as the program set them: Reverse is not applied.
	Foreground, Background color.Color
	Style                  Style
}

// Indexed is one of the 256 numbered colours. The first 16 depend on a
// terminal's theme, so the number is kept for whoever draws the cell.
type Indexed uint8

// RGBA returns the colour's conventional value.
func (i Indexed) RGBA() (r, g, b, a uint32) { return ansi.IndexedColor(i).RGBA() }

// Style is a set of text attributes.
type Style uint8

// The attributes that show in a still picture. Every kind of underline is Underline.
const (
	Bold Style = 1 << iota
	Faint
	Italic
	Underline
	Strikethrough
	Reverse
	Conceal
)

// Has reports whether s includes all of attributes.
func (s Style) Has(attributes Style) bool { return s&attributes == attributes }

func (d *display) snapshot() Snapshot {
	s := Snapshot{
		Rows:       make([][]Cell, d.emulator.Height()),
		Foreground: rgba(d.emulator.ForegroundColor()),
		Background: rgba(d.emulator.BackgroundColor()),
	}
	for y := range s.Rows {
		s.Rows[y] = make([]Cell, d.emulator.Width())
		for x := range s.Rows[y] {
			c := d.emulator.CellAt(x, y)
			s.Rows[y][x] = Cell{
				Text:       c.Content,
				Width:      c.Width,
				Foreground: cellColour(c.Style.Fg),
				Background: cellColour(c.Style.Bg),
				Style:      cellStyle(c.Style),
			}
		}
	}
	return s
}

func cellColour(c color.Color) color.Color {
	switch c := c.(type) {
	case nil:
		return nil
	case ansi.BasicColor:
		return Indexed(c)
	case ansi.IndexedColor:
		return Indexed(c)
	default:
		return rgba(c)
	}
}

var attributeStyles = []struct {
	attribute uint8
	style     Style
}{
	{uv.AttrBold, Bold},
	{uv.AttrFaint, Faint},
	{uv.AttrItalic, Italic},
	{uv.AttrStrikethrough, Strikethrough},
	{uv.AttrReverse, Reverse},
	{uv.AttrConceal, Conceal},
}

func cellStyle(from uv.Style) Style {
	var s Style
	for _, a := range attributeStyles {
		if from.Attrs&a.attribute != 0 {
			s |= a.style
		}
	}
	if from.Underline != uv.UnderlineNone {
		s |= Underline
	}
	return s
}

func rgba(c color.Color) color.RGBA { return color.RGBAModel.Convert(c).(color.RGBA) }

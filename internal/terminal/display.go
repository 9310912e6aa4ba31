package terminal

import (
	"bytes"
	"image/color"
	"io"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

var (
	darkForeground = color.RGBA{R: 0xd8, G: 0xde, B: 0xe9, A: 0xff}
	darkBackground = color.RGBA{R: 0x16, G: 0x19, B: 0x20, A: 0xff}
)

// display is the emulator with its rough edges covered. Only answers may be
// used concurrently with the other methods.
type display struct {
	emulator       *vt.Emulator
	osc            oscFilter
	bracketedPaste bool
	cachedText     *string // nil when the cells may have changed
}

func newDisplay(o Options) *display {
	if o.Foreground == nil {
		o.Foreground = darkForeground
	}
	if o.Background == nil {
		o.Background = darkBackground
	}
	d := &display{emulator: vt.NewEmulator(o.Width, o.Height)}
	d.emulator.SetDefaultForegroundColor(o.Foreground)
	d.emulator.SetDefaultBackgroundColor(o.Background)
	d.emulator.SetScrollbackSize(1) // never read, and 0 means the default
	d.emulator.SetCallbacks(vt.Callbacks{
		EnableMode: func(m ansi.Mode) {
			if m == ansi.ModeBracketedPaste {
				d.bracketedPaste = true
			}
		},
		DisableMode: func(m ansi.Mode) {
			if m == ansi.ModeBracketedPaste {
				d.bracketedPaste = false
			}
		},
	})
	d.emulator.RegisterCsiHandler('r', d.clampScrollRegion)
	return d
}

// clampScrollRegion runs before the emulator's own handler, which accepts a
// region taller than the screen and panics at the next scroll. A program that
// has not yet noticed a resize asks for just that.
func (d *display) clampScrollRegion(params ansi.Params) (handled bool) {
	if bottom, _, _ := params.Param(1, 0); bottom > d.emulator.Height() {
		params[1] = ansi.Param(d.emulator.Height())
	}
	return false
}

// answers is the stream of replies to the program's queries. It must be read
// without pause until close: write and resize block on it.
func (d *display) answers() io.Reader { return d.emulator }

// close ends answers and leaves the cells readable. The emulator's own Close
// sets a flag that its Read checks without a lock, so the pipe is closed instead.
func (d *display) close() {
	_ = d.emulator.InputPipe().(io.Closer).Close()
}

// write accepts output cut anywhere, even inside a rune or an escape sequence.
// The one exception is a cut between the runes of a grapheme cluster, which
// the emulator then takes for two clusters.
func (d *display) write(p []byte) {
	_, _ = d.emulator.Write(d.osc.filter(p)) // fails only after the emulator's Close
	d.cachedText = nil
}

func (d *display) resize(width, height int) {
	d.emulator.Resize(width, height)
	d.cachedText = nil
}

// text reads the cells itself because the emulator's String compares styles
// cell by cell, and this runs inside the interval that benchmarks time.
func (d *display) text() string {
	if d.cachedText != nil {
		return *d.cachedText
	}
	width, height := d.emulator.Width(), d.emulator.Height()
	buf := make([]byte, 0, (width+1)*height)
	for y := range height {
		if y > 0 {
			buf = append(buf, '\n')
		}
		for x := range width {
			buf = append(buf, d.emulator.CellAt(x, y).Content...)
		}
		buf = bytes.TrimRight(buf, " ")
	}
	d.cachedText = new(string(buf))
	return *d.cachedText
}

package terminal

import (
	"image/color"
	"slices"
	"strings"
	"testing"
)

func TestOutputMayBeCutAnywhere(t *testing.T) {
	for _, tt := range []struct{ name, output, text, title string }{
		{"runes", "✓ 世界\x1b[41m  \x1b[m\r\n\r\n end", "✓ 世界\n\n end", ""},
		{"title", "a\x1b]2;✓ one; “two”\x07b", "ab\n\n", "✓ one; “two”"},
		{"title ended by ST", "\x1b]0;✗ no\x1b\\✗", "✗\n\n", "✗ no"},
		{"cancelled title", "\x1b]2;no\x18✓", "✓\n\n", ""},
		{"notification", "\x1b]9;✓ approved\x07ok", "ok\n\n", ""},
		{"scroll region taller than the screen", "\x1b[1;9ra\r\nb\r\nc\x1b[S", "b\nc\n", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			for cut := range len(tt.output) {
				d := newDisplay(Options{Width: 20, Height: 3})
				d.write([]byte(tt.output[:cut]))
				d.write([]byte(tt.output[cut:]))
				if d.text() != tt.text || d.osc.title != tt.title {
					t.Fatalf("cut at %d: text %q, title %q", cut, d.text(), d.osc.title)
				}
			}
		})
	}
}

func TestSnapshotCopiesCellsAndStyles(t *testing.T) {
	d := newDisplay(Options{Width: 6, Height: 1, Foreground: color.Black, Background: color.White})
	d.write([]byte("\x1b[1;3;91;44ma\x1b[0;2;4;38;5;208mb\x1b[0;7;9;48;2;1;2;3m世\x1b[0;8mc"))
	s := d.snapshot()
	d.write([]byte("\x1b[2J"))

	want := []Cell{
		{Text: "a", Width: 1, Foreground: Indexed(9), Background: Indexed(4), Style: Bold | Italic},
		{Text: "b", Width: 1, Foreground: Indexed(208), Style: Faint | Underline},
		{Text: "世", Width: 2, Background: color.RGBA{R: 1, G: 2, B: 3, A: 0xff}, Style: Reverse | Strikethrough},
		{},
		{Text: "c", Width: 1, Style: Conceal},
		{Text: " ", Width: 1},
	}
	if !slices.Equal(s.Rows[0], want) {
		t.Errorf("cells:\n got %v\nwant %v", s.Rows[0], want)
	}
	if s.Foreground != rgba(color.Black) || s.Background != rgba(color.White) {
		t.Errorf("default colours: %v on %v", s.Foreground, s.Background)
	}
}

// BenchmarkFrame is what the terminal adds to a measurement that ends in Await.
func BenchmarkFrame(b *testing.B) {
	row := "\x1b[38;2;1;2;3m│\x1b[m" + strings.Repeat("some words ", 10) + "\x1b[K"
	frame := "\x1b[H" + strings.Repeat(row+"\r\n", 39) + row
	d := newDisplay(Options{Width: 120, Height: 40})
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			d.write([]byte(frame))
		}
	})
	b.Run("text", func(b *testing.B) {
		for b.Loop() {
			d.cachedText = nil
			d.text()
		}
	})
}

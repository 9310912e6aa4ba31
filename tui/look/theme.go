package look

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/gatehouse/gatehouse/internal/visible"
)

// Ground is what is known of the terminal's background.
type Ground int

// On an Unknown ground the terminal's own sixteen colours are used, since its
// owner has already matched them to the background.
const (
	Unknown Ground = iota
	Dark
	Light
)

type palette struct {
	dim, border, accent, good, bad, warn, change, key, literal lipgloss.Color
	// onColour is the text of a badge. Without it, badges are in reverse video.
	onColour lipgloss.Color
	fills    [fills]lipgloss.Color
}

var palettes = map[Ground]palette{
	Dark: {
		dim: "#8d95a8", border: "#4b5266", accent: "#8aa9ff", good: "#7fd192", bad: "#ff8590", warn: "#ecbd66",
		change: "#cba6ff", key: "#7cc7dc", literal: "#f5ad7a", onColour: "#14161d",
		fills: [fills]lipgloss.Color{Selected: "#2d3550", Inserted: "#173521", Deleted: "#43202a", Marked: "#3d3218"},
	},
	Light: {
		dim: "#626a7a", border: "#aeb4c2", accent: "#2f55cc", good: "#14713a", bad: "#c0202f", warn: "#8a5a00",
		change: "#7a3fc4", key: "#0b6a85", literal: "#a84a0a", onColour: "#ffffff",
		fills: [fills]lipgloss.Color{Selected: "#dde4fa", Inserted: "#d9f5df", Deleted: "#fde1e3", Marked: "#fdf0c4"},
	},
	Unknown: {accent: "6", good: "2", bad: "1", warn: "3", change: "5", key: "6"},
}

// Theme turns lines into what a terminal shows.
type Theme struct {
	// codes holds the escape sequence that starts each style.
	codes [fills][roles]string
}

// NewTheme returns the theme for a terminal. With no colour it still uses bold,
// faint and reverse video, and nothing is told by colour alone.
func NewTheme(profile termenv.Profile, ground Ground) *Theme {
	p := palettes[ground]
	switch profile {
	case termenv.Ascii:
		p, profile = palette{}, termenv.ANSI
	case termenv.ANSI:
		p = palettes[Unknown]
	case termenv.ANSI256:
		// The nearest of 256 colours to a dark tint is a plain grey.
		if ground == Dark {
			p.fills = [fills]lipgloss.Color{Selected: "237", Inserted: "22", Deleted: "52", Marked: "58"}
		}
	case termenv.TrueColor:
	}
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(profile)
	plain := renderer.NewStyle()
	t := new(Theme)
	for fill := range fills {
		for role, style := range p.styles(plain) {
			switch {
			case Role(role) >= Cursor: // these have a ground of their own
			case p.fills[fill] != "":
				style = style.Background(p.fills[fill])
			case fill == Selected:
				style = plain.Reverse(true).Bold(style.GetBold())
			}
			if fill == Marked {
				style = style.Underline(true)
			}
			t.codes[fill][role], _, _ = strings.Cut(style.Render("x"), "x")
		}
	}
	return t
}

func (p palette) styles(plain lipgloss.Style) [roles]lipgloss.Style {
	bold := plain.Bold(true)
	badge := func(c lipgloss.Color) lipgloss.Style {
		if p.onColour == "" {
			return bold.Foreground(c).Reverse(true)
		}
		return bold.Foreground(p.onColour).Background(c)
	}
	return [roles]lipgloss.Style{
		Plain: plain, Strong: bold,
		Dim:    plain.Foreground(p.dim).Faint(p.dim == ""),
		Border: plain.Foreground(p.border).Faint(p.border == ""),
		Accent: plain.Foreground(p.accent), Heading: bold.Foreground(p.accent),
		Good: plain.Foreground(p.good), Bad: plain.Foreground(p.bad),
		Warn: plain.Foreground(p.warn), Change: plain.Foreground(p.change),
		Key: plain.Foreground(p.key), Literal: plain.Foreground(p.literal),
		Added: bold.Foreground(p.good), Removed: bold.Foreground(p.bad), Urgent: bold.Foreground(p.warn),
		Cursor: plain.Reverse(true),
		Brand:  badge(p.accent), WarnBadge: badge(p.warn), BadBadge: badge(p.bad),
		Hidden: plain.Foreground(p.warn).Reverse(true),
	}
}

// Render returns a whole screen.
func (t *Theme) Render(lines []Line) string {
	var b strings.Builder
	for i, line := range lines {
		if i > 0 {
			b.WriteByte('\n')
		}
		current := ""
		write := func(code, text string) {
			if code != current && current != "" {
				b.WriteString("\x1b[m")
			}
			if code != current {
				b.WriteString(code)
			}
			current = code
			b.WriteString(text)
		}
		for _, s := range line {
			codes, done := &t.codes[s.fill], 0
			if strings.Contains(s.text, "‹") {
				for _, at := range visible.Marker.FindAllStringIndex(s.text, -1) {
					write(codes[s.role], s.text[done:at[0]])
					write(codes[Hidden], s.text[at[0]:at[1]])
					done = at[1]
				}
			}
			if done < len(s.text) {
				write(codes[s.role], s.text[done:])
			}
		}
		write("", "")
	}
	return b.String()
}

package pane

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
)

// Pager scrolls lines that are already wrapped.
type Pager struct {
	Lines []look.Line
	Top   int
}

// Key scrolls by any key that moves, for a pager that has the focus.
func (p *Pager) Key(k tea.KeyMsg, height int) bool {
	rows, ok := step(k, len(p.Lines), height)
	p.Scroll(rows, height)
	return ok || p.DetailKey(k, height)
}

// DetailKey scrolls by the keys that a pager answers to beside a list.
func (p *Pager) DetailKey(k tea.KeyMsg, height int) bool {
	const rows = 3
	switch {
	case keys.DetailDown.Is(k):
		p.Scroll(min(rows, height), height)
	case keys.DetailUp.Is(k):
		p.Scroll(-min(rows, height), height)
	default:
		return false
	}
	return true
}

// Scroll moves by some rows, as far as there are lines.
func (p *Pager) Scroll(rows, height int) { p.Top = max(0, min(p.Top+rows, len(p.Lines)-height)) }

// Rows returns the lines in view.
func (p Pager) Rows(height int) []look.Line {
	p.Scroll(0, height)
	return p.Lines[p.Top:min(len(p.Lines), p.Top+max(height, 0))]
}

// Hidden counts the lines that are out of view.
func (p Pager) Hidden(height int) look.Line {
	p.Scroll(0, height)
	var above, below look.Line
	if p.Top > 0 {
		above = look.Dim.Textf("↑ %d", p.Top)
	}
	if more := len(p.Lines) - p.Top - height; more > 0 {
		below = look.Dim.Text("↓ " + look.Count(more, "more line"))
	}
	return look.List(above, below)
}

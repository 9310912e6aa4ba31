// Package tui is the console. The root model only routes; each pane is a package
// of its own. It keeps no global state and is given its terminal.
package tui

import (
	"context"
	"errors"
	"io"
	"os"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/house"
	_ "github.com/gatehouse/gatehouse/tui/noquery" // must be initialised before Bubble Tea
)

// Terminal is where a console is shown.
type Terminal struct {
	In, Out *os.File
	Getenv  func(string) string
}

// Run shows the console until the person quits or ctx ends. label, if any, is
// shown in the header.
func Run(ctx context.Context, h *house.House, desks house.Desks, t Terminal, label string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	feed, first, err := openFeed(ctx, h)
	if err != nil {
		return err
	}
	defer feed.close()
	theme := t.theme()
	defer t.allowPassthrough(ctx)()

	const saveTitle, restoreTitle = "\x1b[22;0t", "\x1b[23;0t"
	_, _ = io.WriteString(t.Out, saveTitle)
	defer io.WriteString(t.Out, restoreTitle) //nolint:errcheck // the terminal may have gone

	m := newModel(ctx, h, desks, theme, t)
	m.label, m.feed, m.first = label, feed, first
	_, err = tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(t.In), tea.WithOutput(t.Out), tea.WithAltScreen()).Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

// Package tui is the console. The root model only routes; each pane is a package
// of its own. It keeps no global state and is given its terminal.
package tui

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/house"
	_ "github.com/gatehouse/gatehouse/tui/noquery" // must be initialised before Bubble Tea
)

// Terminal is where a console is shown.
type Terminal struct {
	In, Out *os.File
	Getenv  func(string) string
}

// Options are the ways in which one console differs from another.
type Options struct {
	// Label is shown in the header.
	Label string
	// OfferHosts lets the empty Inbox offer to connect this user's coding clients.
	OfferHosts bool
}

// drawsPerSecond leaves a key 1.5 ms for its work within one frame of a 60 Hz display. It is
// no higher because Bubble Tea wakes this often even when there is nothing to draw.
const drawsPerSecond = 66

// Run shows the console until the person quits or ctx ends. It handles no signal.
func Run(ctx context.Context, h *house.House, desks house.Desks, t Terminal, o Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	feed, first, err := openFeed(ctx, h, desks.Sessions.Away)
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
	m.options, m.feed, m.first = o, feed, first
	program := tea.NewProgram(m, tea.WithInput(t.In), tea.WithOutput(t.Out), tea.WithAltScreen(), tea.WithFPS(drawsPerSecond), tea.WithoutSignalHandler())
	// Not tea.WithContext, which closes the input while it is still being read.
	defer context.AfterFunc(ctx, program.Quit)()
	_, err = program.Run()
	if ctx.Err() != nil || errors.Is(err, syscall.EIO) { // a closed terminal can fail a read before its hang-up ends ctx
		return nil
	}
	return err
}

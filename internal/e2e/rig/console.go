package rig

import (
	"context"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/terminal"
)

// Console is the real console in a pseudo-terminal.
type Console struct {
	*terminal.Terminal
	rig *Rig
}

// Console opens the console, or runs another command in its place.
func (r *Rig) Console(width, height int, args ...string) *Console {
	r.Helper()
	c := r.InTerminal(terminal.Options{Width: width, Height: height}, args...)
	c.Sees("1 Inbox", "? help")
	return c
}

// InTerminal starts gatehouse in a pseudo-terminal and waits for nothing.
func (r *Rig) InTerminal(o terminal.Options, args ...string) *Console {
	r.Helper()
	t, err := terminal.Start(r.Command(args...), o)
	r.Must(err)
	r.Cleanup(t.Kill)
	return &Console{t, r}
}

// Until waits for the screen to pass a check.
func (c *Console) Until(what string, ok func(screen string) bool) {
	c.rig.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if err := c.Await(ctx, ok); err != nil {
		c.rig.Fatalf("waiting for %s: %v", what, err)
	}
}

// squeeze makes a check independent of how columns are padded.
func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// Sees waits until the screen shows all of the texts at once.
func (c *Console) Sees(texts ...string) {
	c.rig.Helper()
	c.Until(strings.Join(texts, " and "), func(screen string) bool {
		screen = squeeze(screen)
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(screen, squeeze(text)) })
	})
}

// Loses waits until the screen does not show text.
func (c *Console) Loses(text string) {
	c.rig.Helper()
	c.Until("the end of "+text, func(screen string) bool { return !strings.Contains(squeeze(screen), squeeze(text)) })
}

// Press sends keys in one write.
func (c *Console) Press(keys string) {
	c.rig.Helper()
	c.rig.Must(c.Type(keys))
}

// Live waits until a card with the given text is shown and decision keys work.
func (c *Console) Live(text string) {
	c.rig.Helper()
	c.Sees(text)
	// The footer is the last line of a frame, so it may still be the last frame's.
	// Stray text makes sure that the guard is seen to fall and then to lift.
	c.Press("~")
	c.Sees(text, "○ wait")
	c.Loses("○ wait")
}

// Confirm answers the question that the approve key has raised.
func (c *Console) Confirm(question string) {
	c.rig.Helper()
	c.Sees(question, "enter approve")
	c.Press("\r")
}

// Note opens a note with a decision key, types it and sends it.
func (c *Console) Note(key, text string) {
	c.rig.Helper()
	c.Press(key)
	c.Sees("leave it pending")
	c.Press(text + "\r")
}

// Ends waits for the program to exit, and returns its error.
func (c *Console) Ends() error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return c.Wait(ctx)
}

package terminal

import (
	"context"
	"fmt"
	"strings"
)

// Await returns nil as soon as ok accepts the screen. It asks at once and then
// after output, visible or not; ok may call the Terminal's other methods, and
// so wait for a title or a bell. A screen that is overdrawn quickly may never
// be offered, but the final one always is.
//
// The error shows the screen and wraps either ctx's error or [ErrExited].
func (t *Terminal) Await(ctx context.Context, ok func(screen string) bool) error {
	for {
		t.mu.Lock()
		screen, changed := t.display.text(), t.changed
		t.mu.Unlock()
		if ok(screen) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return withScreen("await screen", ctx.Err(), screen)
		case <-t.done:
			if screen = t.Screen(); ok(screen) {
				return nil
			}
			return withScreen("await screen", fmt.Errorf("%w (%s)", ErrExited, t.cmd.ProcessState), screen)
		}
	}
}

func withScreen(operation string, err error, screen string) error {
	return fmt.Errorf("%s: %w; the screen shows:\n%s", operation, err, strings.TrimRight(screen, "\n"))
}

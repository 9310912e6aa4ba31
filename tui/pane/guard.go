package pane

import "time"

// GuardTime is how long decision keys stay dead. It is longer than a keyboard's
// usual delay before a held key repeats.
const GuardTime = 700 * time.Millisecond

// Guard keeps a key from deciding what the person has not seen. The root model
// and the panes share one.
type Guard struct{ changed, typed time.Time }

// Changed records that what is shown is new, or that a decision key was used.
func (g *Guard) Changed() { g.changed = time.Now() }

// Stray records a key that looks like text meant for somewhere else.
func (g *Guard) Stray() { g.typed = time.Now() }

// Typing reports whether stray text is still coming in.
func (g *Guard) Typing() bool { return time.Since(g.typed) < GuardTime }

// Left is how long decision keys will yet be dead.
func (g *Guard) Left() time.Duration {
	return max(0, GuardTime-min(time.Since(g.changed), time.Since(g.typed)))
}

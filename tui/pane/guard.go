package pane

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
)

const (
	// GuardTime is how long decision keys stay dead. It is longer than a
	// keyboard's usual delay before a held key repeats.
	GuardTime = 700 * time.Millisecond
	// HoldTime is how long a key waits to see whether it was the first letter of a word.
	HoldTime = 250 * time.Millisecond
	// confirmTime is how long a question stays open, so that an Enter much later
	// decides nothing.
	confirmTime = 10 * time.Second
)

// Guard keeps a key from deciding what the person has not seen, and text that was
// meant for another window from doing anything. The root model and the panes share one.
type Guard struct {
	changed, typed time.Time
	intent         *Intent
}

// Intent is a key press that has not acted yet.
type Intent struct {
	// Doing is shown during the hold, as in "Approving".
	Doing string
	// Question, if there is one, must be answered with Enter after the hold.
	// Answer says what Enter will do.
	Question, Answer string
	Act              func() tea.Cmd
	// General is set if it is not about what is shown, and so outlasts a change to that.
	General bool

	held bool
}

// intentTimer ends an intent's hold, and later its question.
type intentTimer struct{ intent *Intent }

// Changed records that what is shown is new, which drops an intent about it.
func (g *Guard) Changed() {
	if g.changed = time.Now(); g.intent != nil && !g.intent.General {
		g.intent = nil
	}
}

// Stray records a key that looks like text meant for somewhere else.
func (g *Guard) Stray() { g.typed = time.Now() }

// Typing reports whether stray text is still coming in.
func (g *Guard) Typing() bool { return time.Since(g.typed) < GuardTime }

// Left is how long decision keys will yet be dead.
func (g *Guard) Left() time.Duration {
	return max(0, GuardTime-min(time.Since(g.changed), time.Since(g.typed)))
}

// Intend acts after HoldTime, unless another key comes or what is shown changes.
func (g *Guard) Intend(i Intent) tea.Cmd {
	g.intent = &i
	return After(HoldTime, intentTimer{&i})
}

// Intending reports whether the guard takes the next key.
func (g *Guard) Intending() bool { return g.intent != nil }

// Update handles the guard's own timers.
func (g *Guard) Update(msg tea.Msg) tea.Cmd {
	timer, _ := msg.(intentTimer)
	i := g.intent
	switch {
	case i == nil || timer.intent != i:
		return nil
	case i.held:
		g.intent = nil
		return nil
	case i.Question != "":
		i.held = true
		return After(confirmTime, msg)
	}
	g.intent = nil
	return i.Act()
}

// Key confirms or drops the intent.
func (g *Guard) Key(k tea.KeyMsg) tea.Cmd {
	i := g.intent
	if g.intent = nil; i.held && keys.Send.Is(k) {
		return i.Act()
	}
	if g.Stray(); i.held || keys.Cancel.Is(k) {
		return Say(look.Warn.Text("Cancelled."))
	}
	return Say(look.Warn.Text("Cancelled: another key came too soon."))
}

// Footer shows the intent.
func (g *Guard) Footer() look.Line {
	i := g.intent
	if i.Question == "" {
		return look.Join(look.Added.Text(i.Doing+"…"), look.Dim.Text("  any key stops it"))
	}
	question := look.WarnBadge.Text(" " + i.Question + " ")
	if !i.held {
		return question
	}
	return look.Join(question, look.Space(2), Hints(keys.Send.As(i.Answer)), look.Dim.Text("  any other key cancels"))
}

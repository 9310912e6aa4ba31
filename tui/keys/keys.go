// Package keys is the console's one key table. Dispatch, the footer, the help
// screen and the manual all read it.
package keys

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

// Binding is one thing that keys do.
type Binding struct {
	// Label is how the keys are written for people.
	Label string
	// Hint is for the footer, and Help for the help screen.
	Hint, Help string
	keys       []string
}

func bind(label, hint, help string, keys ...string) Binding { return Binding{label, hint, help, keys} }

// Is reports whether a key press is one of the binding's. A paste never is.
func (b Binding) Is(k tea.KeyMsg) bool { return !k.Paste && slices.Contains(b.keys, k.String()) }

// As returns the binding with another hint.
func (b Binding) As(hint string) Binding {
	b.Hint = hint
	return b
}

// The bindings.
var (
	Approve  = bind("a", "approve", "approve; high risk or unread lines also take Enter", "a")
	Deny     = bind("d", "deny", "deny, with a note for the agent", "d")
	Revise   = bind("r", "request changes", "send back with a note; the request stays open", "r")
	Edit     = bind("e", "edit", "edit the payload, see the difference, and send it back", "e")
	Escalate = bind("x", "escalate", "pin to the top and notify again", "x")
	History  = bind("o", "history", "open the request's whole history", "o")

	Send     = bind("enter", "send", "send a note, or confirm", "enter")
	Finish   = bind("ctrl+s", "review", "finish an edit and see the difference", "ctrl+s")
	External = bind("ctrl+o", "$EDITOR", "go on editing in $EDITOR", "ctrl+o")
	Cancel   = bind("esc", "cancel", "leave without deciding", "esc")

	Down       = bind("j ↓", "down", "next", "j", "down")
	Up         = bind("k ↑", "up", "previous", "k", "up")
	Top        = bind("g", "top", "first", "g", "home")
	Bottom     = bind("G", "follow", "last; in a tail, follow again", "G", "end")
	PageDown   = bind("pgdn", "page", "a page down (also ctrl+d)", "pgdown", "ctrl+d", "ctrl+f")
	PageUp     = bind("pgup", "page", "a page up (also ctrl+u)", "pgup", "ctrl+u", "ctrl+b")
	DetailDown = bind("J", "scroll", "scroll the detail down", "J", "shift+down")
	DetailUp   = bind("K", "scroll", "scroll the detail up", "K", "shift+up")
	Open       = bind("enter", "open", "tail a run, or open an entry or its thread", "enter")
	Back       = bind("esc", "back", "go back, or clear the search", "esc")
	Search     = bind("/", "search", "filter the list, or search the journal", "/")

	EditRules = bind("e", "edit rules.toml", "edit rules.toml in $EDITOR", "e")
	Reopen    = bind("r", "review again", "put a declined change back in the Inbox", "r")

	Pane     = bind("1-4", "pane", "Inbox, Runs, Rules, Audit", "1", "2", "3", "4")
	NextPane = bind("tab", "pane", "next pane", "tab")
	PrevPane = bind("shift+tab", "pane", "previous pane", "shift+tab")
	Help     = bind("?", "help", "this list", "?")
	Quit     = bind("q", "quit", "quit; open requests are kept", "q")
	Abort    = bind("ctrl+c", "quit", "quit, even while typing", "ctrl+c")
)

// Group is a part of the help screen.
type Group struct {
	Title    string
	Bindings []Binding
}

// Groups lists every binding.
func Groups() []Group {
	return []Group{
		{"Inbox", []Binding{Approve, Deny, Revise, Edit, Escalate, History}},
		{"Notes and edits", []Binding{Send, Finish, External, Cancel}},
		{"Moving", []Binding{Down, Up, Top, Bottom, PageDown, PageUp, DetailDown, DetailUp, Open, Back, Search}},
		{"Rules", []Binding{EditRules, Reopen}},
		{"Everywhere", []Binding{Pane, NextPane, PrevPane, Help, Quit, Abort}},
	}
}

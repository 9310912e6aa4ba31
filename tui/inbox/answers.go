package inbox

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/toolcall"
	"github.com/gatehouse/gatehouse/tui/card"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// answers is the form for an agent's questions, one at a time.
type answers struct {
	item item
	// given holds the answers so far, by question.
	given map[string]string
	index int
	// cursor is on an option, or just past them on the person's own words.
	cursor int
	ticked map[int]bool
	own    *pane.Field
}

func newAnswers(it item) *answers {
	return &answers{item: it, given: map[string]string{}, ticked: map[int]bool{}, own: pane.NewField("")}
}

func (f *answers) question() toolcall.Question { return f.item.call.Questions[f.index] }

func (f *answers) update(*Inbox, tea.Msg) tea.Cmd { return nil }

func (f *answers) key(m *Inbox, k tea.KeyMsg) tea.Cmd {
	q := f.question()
	typing := f.cursor == len(q.Options)
	switch {
	case keys.Cancel.Is(k):
		m.closeForm()
	case keys.Send.Is(k) && (typing || !m.guard.Typing()):
		return f.next(m)
	case typing && k.Type != tea.KeyUp:
		f.own.Key(k)
	case keys.Up.Is(k):
		f.cursor = max(f.cursor-1, 0)
	case keys.Down.Is(k):
		f.cursor++
	case keys.Tick.Is(k) && q.Several:
		f.ticked[f.cursor] = !f.ticked[f.cursor]
	default:
		m.guard.Stray()
	}
	return nil
}

// answer joins several choices as the host does.
func (f *answers) answer() string {
	q := f.question()
	var chosen []string
	for i, option := range q.Options {
		if f.ticked[i] {
			chosen = append(chosen, option.Label)
		}
	}
	if own := strings.TrimSpace(f.own.Text()); own != "" && (q.Several || f.cursor == len(q.Options)) {
		chosen = append(chosen, own)
	}
	if len(chosen) == 0 && f.cursor < len(q.Options) {
		return q.Options[f.cursor].Label
	}
	return strings.Join(chosen, ", ")
}

func (f *answers) next(m *Inbox) tea.Cmd {
	answer := f.answer()
	if answer == "" {
		return nil
	}
	if f.given[f.question().Text] = answer; f.index+1 < len(f.item.call.Questions) {
		f.index, f.cursor, f.ticked, f.own = f.index+1, 0, map[int]bool{}, pane.NewField("")
		m.guard.Stray() // a double Enter must not answer what has just appeared
		return nil
	}
	m.closeForm()
	return m.do(look.Good.Text(f.item.sent("✓ Answered", "✓ Answer sent")), f.item, func() error {
		input, err := f.item.dossier.Current.Payload.With("answers", f.given)
		if err != nil {
			return err
		}
		return m.Requests.ApproveEdited(m.ctx, f.item.request, input)
	})
}

func (f *answers) section(w, height int) look.Section {
	q := f.question()
	mark := func(i int) look.Line {
		pointer, box := look.Space(2), look.Dim.Text("○ ")
		if i == f.cursor {
			pointer = look.Heading.Text("▸ ")
		}
		if f.ticked[i] || (!q.Several && i == f.cursor) {
			box = look.Good.Text("● ")
		}
		return look.Join(pointer, box)
	}
	lines, starts := card.Question(q, w, mark)
	starts = append(starts, len(lines))
	own := []look.Line{look.Plain.Text(f.own.Text())}
	if f.cursor == len(q.Options) {
		own = f.own.Rows(w-4, 2)
	} else if f.own.Text() == "" {
		own[0] = look.Dim.Text("In your own words…")
	}
	label := mark(len(q.Options))
	for _, row := range own {
		lines, label = append(lines, look.Join(label, row)), look.Space(4)
	}
	pager := pane.Pager{Lines: lines, Top: starts[f.cursor] - height/2}
	title := look.Heading.Textf("Question %d of %d", f.index+1, len(f.item.call.Questions))
	return look.Section{Title: title, Rows: pager.Rows(height)}
}

func (f *answers) footer(m *Inbox) look.Line {
	hints := []keys.Binding{keys.Down, keys.Up}
	if f.question().Several {
		hints = append(hints, keys.Tick)
	}
	send := pane.Hints(keys.Send.As("answer"))
	if m.guard.Typing() && f.cursor < len(f.question().Options) {
		send = waiting()
	}
	return look.Join(pane.Hints(append(hints, keys.Cancel)...), look.Space(2), send)
}

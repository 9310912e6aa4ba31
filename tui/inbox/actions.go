package inbox

import (
	"errors"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// outcome is the result of something that the person did.
type outcome struct {
	done look.Line
	err  error
	// wait and note are set if a note went with it.
	wait, note string
}

// live reports whether decision keys work.
func (m *Inbox) live() bool { return m.frame.Visible && m.current() && m.guard.Left() == 0 }

// actionKey leaves a dead key unused, which makes it stray text and keeps the keys dead.
func (m *Inbox) actionKey(k tea.KeyMsg) (tea.Cmd, bool) {
	if keys.History.Is(k) && m.current() && !m.guard.Typing() {
		return pane.Send(pane.ShowThread{ID: m.shown.wait.ID}), true
	}
	deciding := []keys.Binding{keys.Approve, keys.Deny, keys.Revise, keys.Edit, keys.Escalate}
	if !m.live() || !slices.ContainsFunc(deciding, func(b keys.Binding) bool { return b.Is(k) }) {
		return nil, false
	}
	m.guard.Changed()
	it := m.shown
	switch {
	case keys.Approve.Is(k):
		return m.startApproval(), true
	case keys.Deny.Is(k):
		m.openNote(denial)
	case it.wait.Kind == runs.ForSettings:
		return pane.Say(look.Warn.Text("A change to a file can only be approved or denied.")), true
	case keys.Revise.Is(k):
		m.openNote(changeRequest)
	case keys.Edit.Is(k):
		return m.openEditor(it, it.dossier.Current.Payload), true
	default:
		return m.do(look.Warn.Text("▲ Escalated"), it, func() error { return m.Requests.Escalate(m.ctx, it.request) }), true
	}
	return nil, true
}

// do runs an action, and says so only once it is on disk.
func (m *Inbox) do(done look.Line, it item, action func() error) tea.Cmd {
	m.guard.Changed()
	return func() tea.Msg {
		return outcome{done: look.Join(done, look.Space(2), look.Plain.Text(it.wait.Title)), err: action()}
	}
}

func (m *Inbox) report(o outcome) tea.Cmd {
	if o.err != nil {
		m.unsent.wait, m.unsent.text = o.wait, o.note
		return pane.Send(pane.Failure(errors.New("Not done: " + o.err.Error())))
	}
	if m.review == nil {
		return pane.Say(o.done)
	}
	m.review = nil
	return tea.Batch(pane.Say(o.done), m.load())
}

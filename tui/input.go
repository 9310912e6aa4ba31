package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// keys handles what arrived in one read. Several characters at once are typed or
// pasted text, or a slow link: they may move and be typed, but decide nothing.
func (m *model) keys(k tea.KeyMsg) tea.Cmd {
	if k.Type != tea.KeyRunes || k.Paste || len(k.Runes) == 1 {
		return m.key(k)
	}
	if lateReply.MatchString(string(k.Runes)) {
		return nil
	}
	var cmds []tea.Cmd
	for i, r := range k.Runes {
		one := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}
		if m.panes[m.front].Capturing() && !m.guard.Intending() && !keys.Up.Is(one) && !keys.Down.Is(one) {
			cmds = append(cmds, m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: k.Runes[i:], Paste: true}))
			break
		}
		m.guard.Stray()
		cmds = append(cmds, m.key(one), m.arrange())
	}
	return tea.Batch(cmds...)
}

func (m *model) key(k tea.KeyMsg) tea.Cmd {
	front := m.panes[m.front]
	switch {
	case keys.Abort.Is(k) && (m.overlay == nil || m.overlay.kind != quitting) && !m.tooSmall() && len(m.cutOff()) > 0:
		return m.quit()
	case keys.Abort.Is(k):
		return tea.Quit
	case m.guard.Intending():
		return m.guard.Key(k)
	case m.overlay != nil:
		return m.overlayKey(k)
	case m.tooSmall() && keys.Quit.Is(k):
		return tea.Quit
	case m.tooSmall():
		return nil
	}
	if cmd, used := front.Key(k); used || front.Capturing() {
		if m.front == auditTab && !m.audit.Reading() {
			m.front, m.cameFrom = m.cameFrom, auditTab
		}
		return cmd
	}
	switch {
	case keys.Pane.Is(k):
		m.turnTo(tab(k.Runes[0] - '1'))
	case keys.NextPane.Is(k):
		m.turnTo((m.front + 1) % tabs)
	case keys.PrevPane.Is(k):
		m.turnTo((m.front + tabs - 1) % tabs)
	case keys.Help.Is(k):
		m.overlay = &overlay{kind: helping}
	case keys.Quit.Is(k) && !m.guard.Typing():
		return m.guard.Intend(pane.Intent{General: true, Doing: "Quitting", Act: m.quit})
	case keys.Away.Is(k) && !m.guard.Typing():
		return m.guard.Intend(pane.Intent{General: true, Doing: "Switching", Act: func() tea.Cmd { return m.toggleAway }})
	default:
		m.guard.Stray()
	}
	return nil
}

func (m *model) turnTo(t tab) { m.front, m.cameFrom = t, auditTab }

func (m *model) quit() tea.Cmd {
	if m.inbox.Open() == 0 && len(m.cutOff()) == 0 {
		return tea.Quit
	}
	m.overlay = &overlay{kind: quitting}
	return nil
}

func (m *model) toggleAway() tea.Msg {
	_, err := m.sessions.Desk.ToggleAway(m.sessions.Ctx)
	return pane.Failed(err)
}

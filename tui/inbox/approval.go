package inbox

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
)

const (
	// HoldTime is how long an approval waits to see whether it was the first
	// letter of a word.
	HoldTime = 250 * time.Millisecond
	// confirmTime is how long a question stays open, so that an Enter much later
	// decides nothing.
	confirmTime = 10 * time.Second
)

// approval is a press of the approve key that has not yet acted.
type approval struct {
	item item
	// question, if there is one, must be answered with Enter after the hold.
	question string
	held     bool
}

type (
	holdOver struct{ approval *approval }
	lapsed   struct{ approval *approval }
)

func (m *Inbox) startApproval() tea.Cmd {
	m.approval = &approval{item: m.shown, question: m.question()}
	return pane.After(HoldTime, holdOver{m.approval})
}

func (m *Inbox) question() string {
	it := m.shown
	switch unread := it.card.Binding - m.read; {
	case unread > 0:
		return "You have not seen " + look.Count(unread, "line") + "."
	case it.risk == policy.Critical:
		return "This is critical risk."
	case it.risk == policy.High:
		return "This is high risk."
	case it.sentBack && it.edit.IsZero():
		return "The agent has not revised it."
	}
	return ""
}

func (m *Inbox) endHold(msg holdOver) tea.Cmd {
	a := m.approval
	if a != msg.approval {
		return nil
	}
	if a.held = true; a.question != "" {
		return pane.After(confirmTime, lapsed{a})
	}
	return m.approve()
}

func (m *Inbox) approvalKey(k tea.KeyMsg) tea.Cmd {
	if m.approval.held && keys.Send.Is(k) {
		return m.approve()
	}
	held := m.approval.held
	m.approval = nil
	m.guard.Stray()
	if held || keys.Cancel.Is(k) {
		return pane.Say(look.Warn.Text("Not approved."))
	}
	return pane.Say(look.Warn.Text("Not approved: another key came within ¼ second."))
}

func (m *Inbox) approve() tea.Cmd {
	it := m.approval.item
	m.approval = nil
	switch {
	case it.wait.Kind == runs.ForSettings:
		return m.do(look.Good.Text("✓ Accepted"), it, func() error { return m.Changes.Accept(m.ctx, it.change) })
	case !it.edit.IsZero():
		return m.do(look.Change.Text("↩ Edit sent"), it, func() error { return m.Requests.Suggest(m.ctx, it.request, it.edit) })
	}
	return m.do(look.Good.Text("✓ Approved"), it, func() error { return m.Requests.Approve(m.ctx, it.request) })
}

func (a *approval) footer() look.Line {
	if a.question == "" {
		return look.Join(look.Added.Text("✓ Approving…"), look.Dim.Text("  any key stops it"))
	}
	question := look.WarnBadge.Text(" " + a.question + " ")
	if !a.held {
		return question
	}
	return look.Join(question, look.Space(2), pane.Hints(keys.Send.As("approve")), look.Dim.Text("  any other key cancels"))
}

package inbox

import (
	"errors"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/settings"
	"github.com/gatehouse/gatehouse/tui/card"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// item is a wait with its card. The zero item shows nothing.
type item struct {
	version
	wait    runs.Wait
	risk    policy.Risk
	dossier gate.Dossier
	card    card.Card
	width   int
}

// version is everything whose change means that the person must look again.
type version struct {
	request  gate.Seen
	change   settings.Seen
	sentBack bool
	// edit is set when the card shows the reviewer's own edit.
	edit payload.Payload
}

// keptRecent is more settled entries than any screen shows.
const keptRecent = 40

func (m *Inbox) hear(news pane.News) tea.Cmd {
	for _, e := range news.Entries {
		if audit.Say(e.Kind).Settles {
			m.recent = append(m.recent, e)
		}
	}
	m.recent = m.recent[max(0, len(m.recent)-keptRecent):]
	if len(news.Open)+len(news.Closed) == 0 {
		return nil
	}
	was, _ := m.list.selected()
	m.list.apply(news)
	now, _ := m.list.selected()
	if m.review != nil && m.review.wait.ID != now.ID {
		m.review = nil
	}
	if was.ID == now.ID && !slices.ContainsFunc(news.Open, func(w runs.Wait) bool { return w.ID == now.ID }) {
		return nil
	}
	return m.load()
}

// load lays out the selected wait's card away from the screen's goroutine.
func (m *Inbox) load() tea.Cmd {
	wait, ok := m.list.selected()
	if !ok {
		return m.show(item{})
	}
	it := item{wait: wait, width: m.layout().text}
	if m.review != nil {
		it = *m.review
		it.width = m.layout().text
	}
	return m.loader.Load(func() (item, error) { return m.fill(it) })
}

// fill runs in a command, so it touches only the services.
func (m *Inbox) fill(it item) (item, error) {
	switch {
	case !it.edit.IsZero():
		it.card = card.Edit(it.dossier, it.edit, it.width)
	case it.wait.Kind == runs.ForSettings:
		change, err := m.Settings.Change(m.ctx, it.wait.ID)
		if errors.Is(err, settings.ErrStale) {
			return item{}, nil // the news of that is on its way
		}
		if err != nil {
			return item{}, err
		}
		it.change, it.risk, it.card = change.Seen, change.Risk, card.Settings(change, it.width)
	default:
		d, err := gate.Read(m.ctx, m.Journal.Reader, gate.ThreadID(it.wait.ID))
		if err != nil {
			return item{}, err
		}
		it.request, it.sentBack, it.risk = d.Request.Seen(), d.Request.ChangesRequested(), d.Current.Risk
		it.dossier, it.card = d, card.Request(d, it.width, time.Now())
	}
	return it, nil
}

// show puts a card on the screen, unless the selection has moved on.
func (m *Inbox) show(it item) tea.Cmd {
	if wait, _ := m.list.selected(); it.wait.ID != wait.ID {
		return nil
	}
	switch {
	case it.version != m.shown.version:
		m.guard.Changed()
		m.approval, m.pager.Top, m.read = nil, 0, 0
	case m.read >= m.shown.card.Binding:
		m.read = len(it.card.Lines)
	case it.width != m.shown.width:
		m.pager.Top, m.read = 0, 0
	}
	m.shown, m.pager.Lines = it, it.card.Lines
	return nil
}

// current reports whether the card on the screen is that of the selected wait as it now is.
func (m *Inbox) current() bool {
	wait, ok := m.list.selected()
	if m.review != nil {
		return ok && m.shown.version == m.review.version
	}
	return ok && m.shown.wait == wait && m.shown.edit.IsZero()
}

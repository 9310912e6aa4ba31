package timeline

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/tui/card"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// historyBytes is how much entry data one history draws.
const historyBytes = 16 << 20

// Browser is a tail whose entries can be opened. It implements pane.Pane.
type Browser struct {
	// Title heads the list. Focused shows its cursor.
	Title   look.Line
	Focused bool

	tail  tail
	frame pane.Frame

	// reading is what the reader shows; open gives the reader the keys.
	reading subject
	open    bool
	loader  pane.Loader[history]
	shown   subject
	pager   pane.Pager
}

// subject is a whole thread, or one entry that belongs to none.
type subject struct {
	thread string
	seq    int64
}

type history struct {
	subject subject
	lines   []look.Line
}

// New returns a browser of the whole journal.
func New(ctx context.Context, j *journal.Journal) *Browser {
	return &Browser{Title: look.Heading.Text("Journal"), Focused: true, tail: tail{ctx: ctx, journal: j}}
}

// Follow narrows the browser to one run.
func (b *Browser) Follow(run string) tea.Cmd {
	if b.tail.filter.Run == run {
		return nil
	}
	b.tail.filter.Run, b.tail.query, b.open = run, pane.Query{}, false
	return b.tail.follow()
}

// Read opens a thread's history.
func (b *Browser) Read(thread string) tea.Cmd {
	b.open = true
	return b.read(subject{thread: thread})
}

// Reading reports whether the reader has the keys.
func (b *Browser) Reading() bool { return b.open }

// split reports whether the reader stands beside the list. A run's tail stands
// beside the list of runs already.
func (b *Browser) split() bool { return b.frame.Wide() && b.tail.filter.Run == "" }

func (b *Browser) widths() (list, reader int) {
	if !b.split() {
		return b.frame.Width, b.frame.Width
	}
	reader = min(b.frame.Width*45/100, 90)
	return b.frame.Width - reader, reader
}

// Update implements pane.Pane. Nothing is loaded while the browser cannot be seen.
func (b *Browser) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pane.Frame:
		b.frame, b.tail.height = msg, msg.Height-2
		if !msg.Visible {
			return nil
		}
		if b.tail.paused {
			return b.read(b.reading)
		}
		return tea.Batch(b.tail.follow(), b.read(b.reading))
	case pane.News:
		if !b.frame.Visible && !b.tail.paused {
			return nil
		}
		for _, e := range msg.Entries {
			if e.Thread != "" && e.Thread == b.reading.thread {
				return tea.Batch(b.tail.hear(msg), b.read(b.reading))
			}
		}
		return b.tail.hear(msg)
	}
	return tea.Batch(
		b.tail.loader.Update(msg, func(p page) tea.Cmd { b.tail.take(p); return b.preview() }),
		b.loader.Update(msg, b.show))
}

// Key implements pane.Pane.
func (b *Browser) Key(k tea.KeyMsg) (tea.Cmd, bool) {
	height := b.frame.Height - 2
	if b.open {
		if keys.Back.Is(k) {
			b.open = false
			return b.preview(), true
		}
		return nil, b.pager.Key(k, height)
	}
	if cmd, used := b.tail.key(k); used {
		return tea.Batch(cmd, b.preview()), true
	}
	if e, ok := b.tail.selected(); ok && keys.Open.Is(k) {
		b.open = true
		return b.read(subjectOf(e)), true
	}
	return nil, b.split() && b.pager.DetailKey(k, height)
}

// Capturing implements pane.Pane.
func (b *Browser) Capturing() bool { return b.tail.query.Typing() }

func subjectOf(e journal.Entry) subject {
	if e.Thread != "" {
		return subject{thread: e.Thread}
	}
	return subject{seq: e.Seq}
}

// preview keeps the reader on the selected entry while both are in view.
func (b *Browser) preview() tea.Cmd {
	var s subject
	if e, ok := b.tail.selected(); ok {
		s = subjectOf(e)
	}
	if b.open || !b.split() || s == b.reading {
		return nil
	}
	return b.read(s)
}

func (b *Browser) read(s subject) tea.Cmd {
	if b.reading = s; s == (subject{}) || !b.frame.Visible || (!b.open && !b.split()) {
		return b.show(history{subject: s})
	}
	_, w := b.widths()
	ctx, j := b.tail.ctx, b.tail.journal
	f := journal.Filter{Thread: s.thread}
	if s.thread == "" {
		f = journal.Filter{After: s.seq - 1, Before: s.seq + 1}
	}
	return b.loader.Load(func() (history, error) {
		var entries []journal.Entry
		size := 0
		for e, err := range j.Scan(ctx, f) {
			if err != nil {
				return history{}, err
			}
			if size += len(e.Data); size > historyBytes {
				e.Data = ""
			}
			entries = append(entries, e)
		}
		lines, err := card.History(entries, look.Inner(w), time.Now())
		return history{s, lines}, err
	})
}

func (b *Browser) show(h history) tea.Cmd {
	if h.subject != b.reading {
		return nil
	}
	if h.subject != b.shown {
		b.pager.Top = 0
	}
	b.shown, b.pager.Lines = h.subject, h.lines
	return nil
}

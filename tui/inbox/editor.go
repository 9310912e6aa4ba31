package inbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/toolcall"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// inPlace is the most text that is edited in the card. More goes to $EDITOR.
const inPlace = 8 << 10

// editor is the form in which a payload is edited: as JSON or, for a tool call
// that has one, as its command, plan or new text.
type editor struct {
	item    item
	payload payload.Payload
	// area edits text, unless it could not hold that unchanged.
	area  *textarea.Model
	text  string
	fault string
}

// edited is text that has come back from $EDITOR.
type edited struct {
	text string
	err  error
}

func (m *Inbox) openEditor(it item, p payload.Payload) tea.Cmd {
	e := &editor{item: it, payload: p}
	text := p.Indented()
	if key := it.call.TextKey; key != "" {
		value, _ := p.Lookup(key)
		text, _ = value.Text()
	}
	m.form = e
	if e.setText(text); e.area == nil {
		return e.editOutside(m.ctx)
	}
	return nil
}

func (e *editor) setText(text string) {
	if e.text, e.area = text, nil; len(text) > inPlace {
		return
	}
	area := textarea.New()
	area.KeyMap.Paste.SetEnabled(false)
	area.Cursor.SetMode(cursor.CursorStatic)
	// The area only holds the text and the cursor. The card wraps and draws them.
	area.MaxHeight, area.MaxWidth = 0, 0
	area.SetWidth(2 * inPlace)
	if area.SetValue(text); area.Value() != text {
		return // it has turned tabs into spaces, or dropped something
	}
	for e.item.call.TextKey == "" && area.Line() > 1 {
		area.CursorUp()
	}
	area.CursorEnd()
	area.Focus()
	e.area = &area
}

func (e *editor) key(m *Inbox, k tea.KeyMsg) tea.Cmd {
	switch {
	case keys.Cancel.Is(k):
		m.closeForm()
	case keys.Finish.Is(k):
		return e.finish(m)
	case keys.External.Is(k):
		return e.editOutside(m.ctx)
	case e.area != nil:
		*e.area, _ = e.area.Update(k)
		e.text, e.fault = e.area.Value(), ""
	}
	return nil
}

func (e *editor) editOutside(ctx context.Context) tea.Cmd {
	text, name := e.text, "payload.json"
	switch call := e.item.call; {
	case call.Kind == toolcall.Shell:
		name = "command.sh"
	case call.Kind == toolcall.Plan:
		name = "plan.md"
	case call.TextKey != "":
		name = call.TextKey + ".txt"
	}
	return func() tea.Msg {
		dir, err := os.MkdirTemp("", "gatehouse-edit-")
		if err != nil {
			return edited{err: err}
		}
		// Editors end a file with a line end, so one is added here and taken off after.
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text+"\n"), 0o600); err != nil {
			return edited{err: errors.Join(err, os.RemoveAll(dir))}
		}
		return pane.Editor(ctx, path, func(err error) tea.Msg {
			saved, readErr := os.ReadFile(path)
			return edited{strings.TrimSuffix(string(saved), "\n"), errors.Join(err, readErr, os.RemoveAll(dir))}
		})()
	}
}

func (e *editor) update(m *Inbox, msg tea.Msg) tea.Cmd {
	back, ok := msg.(edited)
	switch {
	case !ok:
		return nil
	case back.err != nil:
		e.fault = back.err.Error()
		return nil
	}
	e.setText(back.text)
	return e.finish(m)
}

// finish shows the difference, or leaves the editor open and says what is wrong.
func (e *editor) finish(m *Inbox) tea.Cmd {
	it := e.item
	var err error
	if it.call.TextKey != "" {
		it.edit, err = e.payload.With(it.call.TextKey, e.text)
	} else {
		it.edit, err = payload.Parse([]byte(strings.TrimPrefix(e.text, "\ufeff")))
	}
	if err != nil {
		e.fault = "The payload " + err.Error()
		return nil
	}
	m.closeForm()
	m.review = nil
	if wait, _ := m.list.selected(); wait.ID != it.wait.ID {
		return pane.Send(pane.Failure(errors.New("the request was closed while you edited it")))
	}
	if it.edit.Equal(it.dossier.Current.Payload) {
		return tea.Batch(pane.Say(look.Dim.Text("Nothing was changed.")), m.load())
	}
	m.review = &it
	return m.load()
}

func (m *Inbox) reviewKey(k tea.KeyMsg) (tea.Cmd, bool) {
	switch {
	case m.pager.Key(k, m.layout().card):
		return nil, true
	case keys.Cancel.Is(k):
		m.review = nil
		return m.load(), true
	case keys.Edit.Is(k) && !m.guard.Typing():
		return m.openEditor(*m.review, m.review.edit), true
	case keys.Approve.Is(k) && m.live():
		m.guard.Changed()
		return m.startApproval(), true
	}
	return nil, false
}

func (e *editor) section(w, height int) look.Section {
	what := strings.ReplaceAll(cmp.Or(e.item.call.TextKey, "payload"), "_string", " text")
	return look.Section{Title: look.List(look.Change.Text("Edit the "+what), look.Dim.Text(e.item.wait.Title)), Rows: e.rows(w, height)}
}

func (e *editor) footer(*Inbox) look.Line {
	return pane.Hints(keys.Finish.As("see the difference"), keys.External, keys.Cancel.As("discard"))
}

func (e *editor) rows(w, height int) []look.Line {
	var fault []look.Line
	if e.fault != "" {
		fault = append([]look.Line{nil}, look.Bad.Text("✗ "+e.fault).Wrap(w)...)
	}
	if e.area == nil {
		return append(look.Dim.Text("This text is too long, or has tabs or other characters that only $EDITOR keeps.").Wrap(w), fault...)
	}
	var rows []look.Line
	caret := 0
	for i, text := range strings.Split(e.area.Value(), "\n") {
		number := look.Dim.Textf("%3d  ", i+1)
		wrapped := look.Plain.Text(text).Wrap(w - number.Width())
		if i == e.area.Line() {
			info := e.area.LineInfo()
			wrapped, caret = pane.Caret(text, info.StartColumn+info.ColumnOffset, w-number.Width())
			caret += len(rows)
		}
		for _, row := range wrapped {
			rows, number = append(rows, look.Join(number, row)), look.Space(number.Width())
		}
	}
	height = max(1, height-len(fault))
	top := max(0, min(caret-height/2, len(rows)-height))
	return append(rows[top:min(len(rows), top+height)], fault...)
}

package inbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textarea"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// inPlace is the most JSON that is edited in the card. More goes to $EDITOR.
const inPlace = 8 << 10

// editor is a payload being edited as JSON.
type editor struct {
	item item
	// area edits text, unless that is too long for it.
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
	m.editor = &editor{item: it}
	if m.editor.setText(p.Indented()); m.editor.area == nil {
		return m.editOutside()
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
	area.SetValue(strings.TrimSpace(text))
	for area.Line() > 1 {
		area.CursorUp()
	}
	area.CursorEnd()
	area.Focus()
	e.area = &area
}

func (m *Inbox) editorKey(k tea.KeyMsg) tea.Cmd {
	e := m.editor
	switch {
	case keys.Cancel.Is(k):
		m.editor = nil
		m.guard.Changed()
	case keys.Finish.Is(k):
		return m.finishEdit()
	case keys.External.Is(k):
		return m.editOutside()
	case e.area != nil:
		*e.area, _ = e.area.Update(k)
		e.text, e.fault = e.area.Value(), ""
	}
	return nil
}

func (m *Inbox) editOutside() tea.Cmd {
	ctx, text := m.ctx, m.editor.text
	return func() tea.Msg {
		dir, err := os.MkdirTemp("", "gatehouse-edit-")
		if err != nil {
			return edited{err: err}
		}
		path := filepath.Join(dir, "payload.json")
		if err := os.WriteFile(path, []byte(text+"\n"), 0o600); err != nil {
			return edited{err: errors.Join(err, os.RemoveAll(dir))}
		}
		return pane.Editor(ctx, path, func(err error) tea.Msg {
			text, readErr := config.ReadText(path)
			return edited{text, errors.Join(err, readErr, os.RemoveAll(dir))}
		})()
	}
}

func (m *Inbox) takeEdit(msg edited) tea.Cmd {
	switch {
	case m.editor == nil:
		return nil
	case msg.err != nil:
		m.editor.fault = msg.err.Error()
		return nil
	}
	m.editor.setText(msg.text)
	return m.finishEdit()
}

// finishEdit shows the difference, or leaves the editor open and says what is wrong.
func (m *Inbox) finishEdit() tea.Cmd {
	it := m.editor.item
	p, err := payload.Parse([]byte(m.editor.text))
	if err != nil {
		m.editor.fault = "The payload " + err.Error()
		return nil
	}
	m.editor, m.review = nil, nil
	m.guard.Changed()
	if wait, _ := m.list.selected(); wait.ID != it.wait.ID {
		return pane.Send(pane.Failure(errors.New("the request was closed while you edited it")))
	}
	if p.Equal(it.dossier.Current.Payload) {
		return tea.Batch(pane.Say(look.Dim.Text("Nothing was changed.")), m.load())
	}
	it.edit = p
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

func (e *editor) rows(w, height int) []look.Line {
	var fault []look.Line
	if e.fault != "" {
		fault = append([]look.Line{nil}, look.Bad.Text("✗ "+e.fault).Wrap(w)...)
	}
	if e.area == nil {
		return append(look.Dim.Text("This payload is too long to edit here.").Wrap(w), fault...)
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

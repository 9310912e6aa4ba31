package rulelist

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/tui/card"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// detailRows is the height of the selected rule's section.
const detailRows = 6

// height is the number of rules in view, under the column headings.
func (m *Rules) height() int { return max(1, m.frame.Height-detailRows-4) }

// View implements pane.Pane.
func (m *Rules) View() []look.Line {
	w, now := look.Inner(m.frame.Width), time.Now()
	list := look.Section{
		Title: m.filter.Title(look.List(look.Heading.Text("Rules in force"), look.Dim.Text(look.Path(m.Path)))),
		Note:  m.standing(), Height: m.frame.Height - 2,
	}
	box := look.Box{Width: m.frame.Width, Focused: true}
	switch {
	case len(m.rows) > 0:
		list.Height = m.height() + 1
		names := len("Name")
		for _, r := range m.rows {
			names = min(max(names, look.Plain.Text(r.name).Width()), w/4)
		}
		head := columns(w-2, names, look.Dim.Text("Then"), look.Dim.Text("Name"), look.Dim.Text("Matches"), look.Dim.Text("Hits"), look.Dim.Text("Last"))
		list.Rows = append([]look.Line{look.Join(look.Space(2), head)},
			m.cursor.Rows(len(m.rows), w, m.height(), true, func(i, w int) look.Line { return m.rows[i].line(w, names, now) })...)
		box.Note = m.cursor.Position(len(m.rows), m.height())
		box.Sections = []look.Section{list, m.rows[m.cursor.Index].detail(w, m.frame.Height-3-list.Height, now)}
		return box.Lines()
	case m.filter.Text != "":
		list.Rows = pane.Empty(w, list.Height, "No rule matches.", look.Dim.Text("Esc clears the filter."))
	}
	box.Sections = []look.Section{list}
	return box.Lines()
}

func (m *Rules) standing() look.Line {
	if m.file().Change != "" {
		return look.Warn.Text("a change waits in the Inbox")
	}
	for _, f := range m.state.Files {
		if f.Declined() {
			return look.Warn.Text(f.Name + " holds a declined change")
		}
	}
	if len(m.state.Accepted) == 0 {
		return look.Dim.Text("none of your own yet")
	}
	return nil
}

func columns(w, names int, then, name, matches, hits, last look.Line) look.Line {
	return look.Spread(look.Join(then.Fit(9), name.Cut(names).Fit(names+2), matches), look.Join(hits.Right(6), last.Right(6)), w)
}

func verdict(v policy.Verdict) look.Line {
	switch v {
	case policy.Allow:
		return look.Good.Text("✓ allow")
	case policy.Deny:
		return look.Bad.Text("✗ deny")
	default:
		return look.Accent.Text("◆ ask")
	}
}

func (r row) line(w, names int, now time.Time) look.Line {
	matches, hits, last := look.Plain.Text(r.matches), look.Dim.Text("0"), look.Line{}
	if r.use.Hits > 0 {
		hits, last = look.Literal.Text(strconv.Itoa(r.use.Hits)), look.Dim.Text(look.Age(now.Sub(r.use.LastAt.Time)))
	}
	switch {
	case r.suggestion != nil:
		return columns(w, names, look.Change.Text("+ allow"), look.Change.Text(r.name), matches, look.Change.Text(strconv.Itoa(len(r.suggestion.Approved))), nil)
	case r.rule.BuiltIn:
		return columns(w, names, verdict(r.rule.Then), look.Plain.Text(r.name), look.Dim.Text("built-in: "+cmp.Or(r.reason, r.matches)), hits, last)
	case !r.rule.Until.IsZero() && !now.Before(r.rule.Until):
		matches = look.Join(look.Warn.Text("ended "), matches.As(look.Dim))
	case r.rule.Limit.Count > 0 && r.use.InPeriod >= r.rule.Limit.Count:
		matches = look.Join(look.Warn.Text("at its limit "), matches.As(look.Dim))
	case r.early:
		matches = look.Join(look.Warn.Text("new "), matches)
	}
	return columns(w, names, verdict(r.rule.Then), look.Strong.Text(r.name), matches, hits, last)
}

func (r row) detail(w, height int, now time.Time) look.Section {
	s := look.Section{Title: look.List(look.Strong.Text(r.name), look.Dim.Textf("line %d", r.rule.Line)), Height: height}
	add := func(label, text string) {
		if text != "" {
			s.Rows = append(s.Rows, look.Hang(look.Dim.Text(label).Fit(9), look.Plain.Text(text), w)...)
		}
	}
	add("Matches", r.matches)
	switch {
	case r.suggestion != nil:
		s.Title = look.Change.Text("Suggested")
		s.Rows = append(s.Rows, card.Effect(r.suggestion.Effect, w, height-len(s.Rows))...)
		return s
	case r.rule.BuiltIn:
		s.Title = look.List(look.Strong.Text(r.name), look.Dim.Text("built-in"))
		add("Why", r.reason)
		s.Rows = append(s.Rows, nil, look.Dim.Text("For a rule of your own, press A on a request in the Inbox, or e here."))
		return s
	}
	add("Reason", r.reason)
	add("Risk", string(r.rule.Risk))
	if r.rule.Limit.Count > 0 && r.rule.Then == policy.Allow {
		add("Limit", fmt.Sprintf("%s, of which %d used", r.rule.Limit, r.use.InPeriod))
	}
	if !r.rule.Until.IsZero() {
		add("Until", look.Moment(r.rule.Until.Local(), now))
	}
	if r.early {
		add("Status", "applies already, while its change waits in the Inbox")
	}
	return s
}

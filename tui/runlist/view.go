package runlist

import (
	"slices"
	"time"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/look"
	"github.com/gatehouse/gatehouse/tui/pane"
	"github.com/gatehouse/gatehouse/tui/session"
)

// A run takes two rows: what it is, and its last event.
const rowsPerRun = 2

// height is the number of runs in view.
func (m *Runs) height() int { return max(1, (m.frame.Height-2)/rowsPerRun) }

// View implements pane.Pane.
func (m *Runs) View() []look.Line {
	w, _ := m.frame.Columns()
	switch {
	case len(m.runs) == 0:
		return m.listBox(m.frame.Width).Lines()
	case m.frame.Wide():
		return look.Beside(m.listBox(w).Lines(), m.tail.View())
	case m.tail.Focused:
		return m.tail.View()
	}
	return m.listBox(w).Lines()
}

func (m *Runs) listBox(w int) look.Box {
	now, inner := time.Now(), look.Inner(w)
	s := look.Section{Title: m.filter.Title(look.Heading.Text("Runs")), Note: m.cursor.Position(len(m.runs), m.height()), Height: m.frame.Height - 2}
	switch {
	case len(m.runs) > 0:
		s.Rows = m.cursor.Items(len(m.runs), inner, m.height(), func(i, w int) []look.Line { return item(m.runs[i], w, now) })
	case m.filter.Text != "":
		s.Rows = pane.Empty(inner, s.Height, "No run matches.", look.Dim.Text("Esc clears the filter."))
	case m.loaded:
		s.Rows = pane.Empty(inner, s.Height, "No runs yet.",
			look.Plain.Text("Each coding session, and each task that an agent reports, becomes a run."), nil,
			look.Join(look.Accent.Text("gatehouse connect claude"), look.Dim.Text("   let Claude Code report here")))
	}
	return look.Box{Width: w, Sections: []look.Section{s}, Focused: !m.tail.Focused}
}

func item(r runs.Listed, w int, now time.Time) []look.Line {
	state := r.StateAt(now)
	symbol, word, role := "○ ", string(state), look.Dim
	switch state {
	case runs.Running:
		symbol, word, role = "● ", "working", look.Accent
	case runs.WaitingInHost:
		symbol, word, role = "◆ ", "asking in its own window", look.Warn
	case runs.WaitingForApproval:
		symbol, word, role = "◆ ", "waiting for you", look.Warn
	case runs.Completed:
		symbol, role = "✓ ", look.Good
	case runs.Failed:
		symbol, role = "✗ ", look.Bad
	default:
	}
	last := look.Dim.Text(r.LastSummary)
	if r.LastKind != runs.KindEvent && state != runs.WaitingForApproval {
		last = look.Dim.Text(audit.Say(r.LastKind).Verb + ": " + r.LastSummary)
	}
	standing := role.Text(word)
	if r.Paused && state != runs.Ended {
		standing = look.List(look.Urgent.Text("paused"), standing)
	}
	place := session.Tag(r.Caller.Project, r.Number)
	const roomForBranch = 60
	if w >= roomForBranch {
		place = look.List(place, look.Dim.Text(r.Branch))
	}
	place = place.Cut(w * 2 / 5)
	age := look.Dim.Text(look.Age(now.Sub(r.StartedAt.Time))).Right(5)
	return []look.Line{
		look.Spread(look.Join(role.Text(symbol), look.Strong.Text(r.Title)), look.Join(place, age), w),
		look.Join(look.Space(2), look.List(standing, last)),
	}
}

// Footer implements pane.Pane.
func (m *Runs) Footer() look.Line {
	switch {
	case m.tail.Focused:
		return m.tail.Footer()
	case m.filter.Typing():
		return m.filter.Footer(m.frame.Width)
	case len(m.runs) == 0:
		return pane.Hints(keys.Pane, keys.Quit)
	}
	hints := slices.Concat([]keys.Binding{keys.Open.As("tail")}, session.Hints(m.runs[m.cursor.Index].Run))
	return m.frame.Hints(append(hints, keys.Search.As("filter"), keys.Down, keys.Up)...)
}

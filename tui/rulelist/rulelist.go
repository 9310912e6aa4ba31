// Package rulelist is the Rules pane: the rules in force, how much each is used,
// and rules that would spare the person what they keep approving.
package rulelist

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/advice"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/settings"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// Services is what the Rules pane reads and changes.
type Services struct {
	Journal *journal.Journal
	Desk    *settings.Desk
	// Path is the rules file.
	Path string
	Env  policy.Env
}

// Rules implements pane.Pane.
type Rules struct {
	ctx context.Context
	Services
	guard *pane.Guard
	frame pane.Frame

	state       settings.State
	adviser     pane.Loader[[]advice.Suggestion]
	suggestions []advice.Suggestion
	loader      pane.Loader[[]row]
	rows        []row
	cursor      pane.Cursor
	filter      pane.Query
}

// row is a rule, or a suggestion of some, with its text masked.
type row struct {
	rule                  policy.Rule
	name, matches, reason string
	// early is set for a rule of a change that is still waiting.
	early      bool
	use        gate.RuleUse
	suggestion *advice.Suggestion
}

func (r row) id() string { return gate.Actor(r.rule) + " " + r.matches }

// New returns the Rules pane.
func New(ctx context.Context, s Services, guard *pane.Guard) *Rules {
	return &Rules{ctx: ctx, Services: s, guard: guard}
}

// Update implements pane.Pane.
func (m *Rules) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pane.Frame:
		m.frame = msg
		return tea.Batch(m.load(), m.advise())
	case pane.News:
		m.state = msg.Settings
		if slices.ContainsFunc(msg.Entries, func(e journal.Entry) bool { return e.Kind == settings.KindAccepted }) {
			return tea.Batch(m.load(), m.advise())
		}
		return m.load()
	case pane.Tick:
		// A limit frees up as time passes.
		if slices.ContainsFunc(m.rows, func(r row) bool { return r.use.InPeriod > 0 }) {
			return m.load()
		}
	}
	return tea.Batch(m.loader.Update(msg, m.take), m.adviser.Update(msg, func(s []advice.Suggestion) tea.Cmd {
		m.suggestions = s
		return m.load()
	}))
}

// take keeps the same row selected.
func (m *Rules) take(rows []row) tea.Cmd {
	index := m.cursor.Index
	if index > 0 {
		if same := slices.IndexFunc(rows, func(r row) bool { return r.id() == m.rows[index].id() }); same >= 0 {
			index = same
		}
	}
	was := m.selected()
	m.rows = rows
	if m.cursor.Place(index, len(rows), m.height()); m.selected().id() != was.id() && m.frame.Visible {
		m.guard.Changed()
	}
	return nil
}

func (m *Rules) selected() row {
	if len(m.rows) == 0 {
		return row{}
	}
	return m.rows[m.cursor.Index]
}

func (m *Rules) advise() tea.Cmd {
	if !m.frame.Visible {
		return nil
	}
	rules := m.state.Rules()
	return m.adviser.Load(func() ([]advice.Suggestion, error) {
		precedents, err := gate.Precedents(m.ctx, m.Journal, advice.Recall)
		return advice.Review(precedents, rules, m.Env, time.Now()).Suggestions(), err
	})
}

func (m *Rules) load() tea.Cmd {
	if !m.frame.Visible {
		return nil
	}
	j, state, suggestions, text := m.Journal, m.state, m.suggestions, strings.ToLower(m.filter.Text)
	return m.loader.Load(func() (rows []row, err error) {
		for _, s := range suggestions {
			var matches []string
			for _, rule := range s.Rules {
				matches = append(matches, rule.Matches())
			}
			rows = append(rows, row{rule: s.Rules[0], name: "suggested", matches: j.Mask(strings.Join(matches, "; ")), suggestion: &s})
		}
		for i, rule := range slices.Concat(state.Rules(), policy.BuiltIns()) {
			r := row{rule: rule, name: j.Mask(rule.Name), matches: j.Mask(rule.Matches()), reason: j.Mask(rule.Reason)}
			r.early = i >= len(state.Accepted) && !rule.BuiltIn
			if r.use, err = gate.Use(m.ctx, j, rule); err != nil {
				return nil, err
			}
			rows = append(rows, r)
		}
		return slices.DeleteFunc(rows, func(r row) bool {
			return !strings.Contains(strings.ToLower(r.rule.Then.String()+" "+r.name+" "+r.matches), text)
		}), nil
	})
}

func (m *Rules) declined() bool { return slices.ContainsFunc(m.state.Files, settings.File.Declined) }

func (m *Rules) file() settings.File { return m.state.File(config.RulesFile) }

// Capturing implements pane.Pane.
func (m *Rules) Capturing() bool { return m.filter.Typing() }

// Package rulelist is the Rules pane: the rules in force, and how much each is used.
package rulelist

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/settings"
	"github.com/gatehouse/gatehouse/tui/keys"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// Rules implements pane.Pane.
type Rules struct {
	ctx     context.Context
	journal *journal.Journal
	desk    *settings.Desk
	path    string
	guard   *pane.Guard
	frame   pane.Frame

	state  settings.State
	loader pane.Loader[[]row]
	rows   []row
	cursor pane.Cursor
	filter pane.Query
}

// row is a rule with its text masked.
type row struct {
	rule                  policy.Rule
	name, matches, reason string
	// early is set for a rule of a change that is still waiting.
	early bool
	use   gate.RuleUse
}

// New returns the Rules pane for the rules file at path.
func New(ctx context.Context, j *journal.Journal, desk *settings.Desk, path string, guard *pane.Guard) *Rules {
	return &Rules{ctx: ctx, journal: j, desk: desk, path: path, guard: guard}
}

// Update implements pane.Pane.
func (m *Rules) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case pane.Frame:
		m.frame = msg
		return m.load()
	case pane.News:
		m.state = msg.Settings
		return m.load()
	case pane.Tick:
		// A limit frees up as time passes.
		if slices.ContainsFunc(m.rows, func(r row) bool { return r.use.InPeriod > 0 }) {
			return m.load()
		}
	}
	return m.loader.Update(msg, func(rows []row) tea.Cmd {
		m.rows = rows
		m.cursor.Place(m.cursor.Index, len(rows), m.height())
		return nil
	})
}

func (m *Rules) load() tea.Cmd {
	if !m.frame.Visible {
		return nil
	}
	ctx, j, state, text := m.ctx, m.journal, m.state, strings.ToLower(m.filter.Text)
	return m.loader.Load(func() (rows []row, err error) {
		for i, rule := range state.Rules() {
			r := row{rule, j.Mask(rule.Name), j.Mask(rule.Matches()), j.Mask(rule.Reason), i >= len(state.Accepted), gate.RuleUse{}}
			if !strings.Contains(strings.ToLower(rule.Then.String()+" "+r.name+" "+r.matches), text) {
				continue
			}
			if r.use, err = gate.Use(ctx, j, rule); err != nil {
				return nil, err
			}
			rows = append(rows, r)
		}
		return rows, nil
	})
}

// Key implements pane.Pane.
func (m *Rules) Key(k tea.KeyMsg) (tea.Cmd, bool) {
	switch {
	case m.filter.Key(k):
		return m.load(), true
	case m.cursor.Key(k, len(m.rows), m.height()):
		return nil, true
	case m.guard.Typing():
	case keys.EditRules.Is(k):
		return pane.Editor(m.ctx, m.path, failure), true
	case keys.Reopen.Is(k) && m.declined():
		return func() tea.Msg { return failure(m.desk.Reopen(m.ctx)) }, true
	}
	return nil, false
}

func (m *Rules) declined() bool { return slices.ContainsFunc(m.state.Files, settings.File.Declined) }

func (m *Rules) file() settings.File { return m.state.File(config.RulesFile) }

func failure(err error) tea.Msg {
	if err == nil {
		return nil
	}
	return pane.Failure(err)
}

// Capturing implements pane.Pane.
func (m *Rules) Capturing() bool { return m.filter.Typing() }

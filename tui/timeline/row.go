package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/bots"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/tui/card"
	"github.com/gatehouse/gatehouse/tui/look"
)

// row is an entry, or a line that a bot wrote in several.
type row struct {
	journal.Entry
	// last is the newest entry in it.
	last int64
}

// longestRow ends a row even if its line goes on, so that one never fills the screen.
const longestRow = 400

// rowsOf joins the pieces of each line, if the entries are all of one run's in order.
func rowsOf(entries []journal.Entry, whole bool) (rows []row) {
	for _, e := range entries {
		if n := len(rows) - 1; whole && n >= 0 && audit.Streamed(e.Kind) && rows[n].Kind == e.Kind &&
			!strings.HasSuffix(rows[n].Summary, "\n") && len(rows[n].Summary) < longestRow {
			rows[n].Summary, rows[n].last = rows[n].Summary+e.Summary, e.Seq
		} else {
			rows = append(rows, row{e, e.Seq})
		}
	}
	return rows
}

// lines draws a row. In the tail of one run, what a bot was told and what it says are wrapped and not cut.
func (r row) lines(w, clock int, now time.Time, ofRun bool) []look.Line {
	at := look.Join(look.Dim.Text(look.Moment(r.At.Time, now)).Right(clock), look.Space(2))
	text := strings.ReplaceAll(audit.Summary(r.Kind, r.Summary), "\t", "    ")
	switch {
	case ofRun && audit.Streamed(r.Kind):
		role := look.Dim
		if r.Kind == bots.KindOutput {
			role = look.Plain
		}
		lines := role.Text(text).Wrap(w - at.Width() - 2)
		for i, line := range lines {
			lines[i], at = look.Join(at, look.Border.Text("│ "), line).Fit(w), look.Space(at.Width())
		}
		return lines
	case ofRun && slices.Contains([]journal.Kind{bots.KindMessage, bots.KindFailed}, r.Kind):
		lines := look.Hang(look.Join(at, card.Event(r.Kind, "")), look.Plain.Text(text), w)
		for i, line := range lines {
			lines[i] = line.Fit(w)
		}
		return lines
	}
	left := look.Join(at, card.Event(r.Kind, r.Summary))
	const roomForActor = 72
	if w < roomForActor {
		return []look.Line{left.Fit(w)}
	}
	return []look.Line{look.Spread(left, look.Dim.Text(audit.Who(r.Actor)).Cut(w/5), w)}
}

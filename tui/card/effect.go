package card

import (
	"github.com/gatehouse/gatehouse/internal/advice"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/tui/look"
)

// Effect says in at most height lines which past requests a rule would have
// allowed. Those that the person refused come first.
func Effect(e advice.Effect, w, height int) []look.Line {
	heading := look.Dim.Text("It would have allowed " + look.Count(len(e.Approved), "request") + " that you approved.")
	switch {
	case len(e.Refused) > 0:
		heading = look.BadBadge.Text(" It would have allowed " + look.Count(len(e.Refused), "request") + " that you refused. ")
	case len(e.Approved) == 0:
		heading = look.Dim.Text("It matches none of your past verdicts.")
	}
	lines := heading.Wrap(w)
	for _, p := range e.Refused {
		kind := gate.KindRejected
		if p.Request.Status == gate.Approved {
			kind = gate.KindEdited
		}
		lines = append(lines, look.Join(Verb(kind).Fit(12), look.Plain.Text(p.Request.Title)))
	}
	for _, p := range e.Approved {
		lines = append(lines, look.Join(Verb(gate.KindApproved).Fit(12), look.Plain.Text(p.Request.Title)))
	}
	if height = max(height, 2); len(lines) > height {
		lines = append(lines[:height-1], look.Dim.Textf("… and %d more", len(lines)-height+1))
	}
	return lines
}

package sessions

import (
	"cmp"
	"time"

	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/policy"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/toolcall"
)

// justApproved is how long an approval covers the host's own prompt for the same call.
const justApproved = 2 * time.Minute

// hostPrompt hears a host that is about to ask the person.
func (s *Sessions) hostPrompt(h *hearing) error {
	e := h.event
	known, found, err := s.findCall(h.ctx, h.tx, h.run.ID, e)
	if err != nil {
		return err
	}
	var earlier gate.Request
	if found {
		if h.call = known; known.thread != "" {
			if earlier, err = gate.Load(h.ctx, h.tx, known.thread); err != nil {
				return err
			}
		}
	}
	// Another hook may have changed the input since the rules last saw it.
	ruling, err := gate.Consult(h.ctx, h.tx, h.terms.Rules, h.action)
	if err != nil {
		return err
	}
	first, since := !h.call.prompted, h.tx.Now.Sub(cmp.Or(earlier.DecidedAt, h.call.startedAt).Time)
	approved := earlier.Status == gate.Approved && (h.what.Kind != toolcall.Ask || h.call.unedited != "")
	ruled := h.call.standing == allowedByUser && (e.Host.AlwaysPrompts || e.Own)
	h.call.prompted = true
	switch {
	case ruling.Verdict == policy.Deny:
		return h.deny(ruling)
	case first && since < justApproved && (approved || ruled):
		if h.answer = h.allow(payload.Payload{}); approved {
			ruling.Why = "approved as " + string(earlier.Thread)
		}
		return h.record(KindConfirmed, ruling)
	case h.call.standing == referred || earlier.Status == gate.HandedBack:
		h.state = runs.WaitingInHost
		return nil
	case !s.options.Attended || (s.away.Load() && e.Host.HasDialog):
		if e.Host.HasDialog {
			h.state = runs.WaitingInHost
		}
		ruling.Why = e.Host.Title + " asks for itself"
		return cmp.Or(s.takeOver(h, policy.Ask), h.record(KindReferred, ruling))
	}
	if ruling.Verdict != policy.Ask {
		ruling.Why = e.Host.Title + " asks for permission"
		if h.conversational() {
			ruling.Why = ""
		}
	}
	kind := gate.OfCall
	if e.Host.Races {
		kind = gate.OfPrompt
	}
	return s.hold(h, kind, ruling, gate.Call{Prompt: true, CanHandBack: e.Host.HasDialog, CanEdit: e.Host.EditsPrompts})
}

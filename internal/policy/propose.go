package policy

// Propose returns sets of allow rules, from narrowest to widest, any of which
// would make the action allowed, and the index of the one to suggest.
func Propose(a Action, r Ruling, _ Rules) (candidates []Rules, suggested int) {
	if r.Verdict != None || a.Call.hasParts() {
		return nil, 0
	}
	return []Rules{{{Name: "allow " + a.Tool, Tool: a.Tool, Then: Allow}}}, 0
}

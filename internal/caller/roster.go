package caller

import "sync"

// Presence is who is connected at one moment.
type Presence struct {
	Agents int
	// Upgrade is a newer gatehouse version that a caller runs, if any.
	Upgrade string
}

// Roster counts connected agents. The zero value is empty and ready.
type Roster struct {
	mu      sync.Mutex
	now     Presence
	changed chan struct{}
}

// Join counts one agent until leave is called.
func (r *Roster) Join() (leave func()) {
	r.update(func(p *Presence) { p.Agents++ })
	return func() { r.update(func(p *Presence) { p.Agents-- }) }
}

// SawUpgrade records that a caller runs a newer version than this process.
func (r *Roster) SawUpgrade(version string) {
	r.update(func(p *Presence) { p.Upgrade = version })
}

// Watch returns the present state and a channel that closes when it changes.
func (r *Roster) Watch() (Presence, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.now, r.changed
}

func (r *Roster) update(change func(*Presence)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.now)
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

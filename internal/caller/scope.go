package caller

import (
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/fault"
)

// Scopes is a set of things that a caller may do.
type Scopes uint8

// The scopes, in the order of scopeNames.
const (
	Gate Scopes = 1 << iota
	ReadBots
	RunBots
	Apps
	Secrets

	Everything = Gate | ReadBots | RunBots | Apps | Secrets
)

var scopeNames = []string{"gate", "bots:read", "bots:run", "apps", "secrets"}

// ParseScopes reads names in any letter case.
func ParseScopes(names []string) (s Scopes, err error) {
	for _, name := range names {
		i := slices.Index(scopeNames, strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return 0, fault.Unknown.Errorf("there is no scope %q: use %s", name, Everything)
		}
		s |= 1 << i
	}
	return s, nil
}

// Names lists the scopes in the set.
func (s Scopes) Names() (names []string) {
	for i, name := range scopeNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (s Scopes) String() string { return strings.Join(s.Names(), ", ") }

// May returns an error unless the caller has one of some scopes.
func (c Caller) May(oneOf Scopes) error {
	switch {
	case c.Scopes&oneOf != 0:
		return nil
	case c.Run != "":
		return fault.Forbidden.Errorf("a bot's run may only ask for decisions and call its own apps")
	}
	return fault.Forbidden.Errorf("this API key does not have the scope %s", strings.Join(oneOf.Names(), " or "))
}

// MayOutsideRun is May for what a bot's own process must never do.
func (c Caller) MayOutsideRun(oneOf Scopes) error {
	if c.Run != "" {
		c.Scopes = 0
	}
	return c.May(oneOf)
}

// Sees reports whether the caller may know of a project's bots, with their runs and files.
func (c Caller) Sees(project string) bool { return c.BotProject == "" || c.BotProject == project }

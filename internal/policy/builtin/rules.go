package builtin

import "sync"

const rulesFile = "rules.toml"

// The rules that code refers to.
const (
	ReadOnly     = "read-only"
	Secrets      = "secret files"
	Credential   = "print credential"
	OwnFiles     = "gatehouse files"
	HostSettings = "host settings"
	Delete       = "recursive delete"
	DeleteAfar   = "delete outside"
	Download     = "run download"
	Discard      = "discard changes"
	HostAdmin    = "host admin"
	TooComplex   = "too complex"
)

// Rule is a built-in rule. All but ReadOnly ask.
type Rule struct {
	Name   string `toml:"name"`
	Reason string `toml:"reason"`
	Risk   string `toml:"risk"`
	// Fixed is set when no rule of the user's can lift this one.
	Fixed bool `toml:"fixed"`
	// Example is a command that the rule matches.
	Example string `toml:"example"`
	// Paths and Except are patterns in the form that Covers describes.
	Paths  []string `toml:"paths"`
	Except []string `toml:"except"`
	// Access is "read" or "write" when the paths are asked about only for that.
	Access string `toml:"access"`
	// Surely is set when a path that a command only mentions is not asked about.
	Surely bool `toml:"surely"`
}

var (
	rulesOnce sync.Once
	ruleData  struct {
		Regenerable []string `toml:"regenerable"`
		Routine     []string `toml:"routine"`
		Rules       []*Rule  `toml:"rule"`
	}
)

// Rules returns every built-in rule. The caller must not change them.
func Rules() []*Rule {
	rulesOnce.Do(func() { decode(read(rulesFile), &ruleData) })
	return ruleData.Rules
}

// Named returns the rule of that name, or nil.
func Named(name string) *Rule {
	for _, r := range Rules() {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// Package policy decides requests without a person. It reads no store and no
// clock, and runs nothing. It looks at the file system only to resolve the links,
// globs and searches of a coding agent's call, and to read the settings of git and cargo.
package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Verdict is what a rule says. A stricter verdict is a greater one.
type Verdict int

// The zero Verdict means that no rule has spoken.
const (
	None Verdict = iota
	Allow
	Ask
	Deny
)

var verdictNames = []string{"", "allow", "ask", "deny"}

func (v Verdict) String() string { return verdictNames[v] }

// Risk is how much harm a request could do. The zero Risk is "not stated".
type Risk string

// The risks, from least to most.
const (
	Low      Risk = "low"
	Medium   Risk = "medium"
	High     Risk = "high"
	Critical Risk = "critical"
)

// Risks lists every stated risk, from least to most.
var Risks = []Risk{Low, Medium, High, Critical}

// Above reports whether r is more than other. Every stated risk is more than none.
func (r Risk) Above(other Risk) bool { return slices.Index(Risks, r) > slices.Index(Risks, other) }

// ParseRisk reads a risk in any letter case. Empty text is "not stated".
func ParseRisk(text string) (Risk, error) {
	r := Risk(strings.ToLower(strings.TrimSpace(text)))
	if r != "" && !slices.Contains(Risks, r) {
		return "", fmt.Errorf("must be low, medium, high or critical, not %.40q", text)
	}
	return r, nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Risk) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRisk(string(text))
	return err
}

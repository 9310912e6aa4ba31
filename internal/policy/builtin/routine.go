package builtin

import (
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/policy/shell"
)

// open holds programs whose first word is a script, a host or a secret's name, and no subcommand.
const open = "perl|ruby|php|lua|deno|java|curl|wget|http|https|xh|nc|ncat|socat|scp|sftp|telnet|openssl|pass|gopass|dd|install|kill"

// Prefixes returns the starts of the command that are fit to be allow rules,
// longest first. There are none for a program that does whatever its words say.
func (u *Use) Prefixes() (prefixes [][]string) {
	words := make([]string, len(u.Plain))
	for i, w := range u.Plain {
		words[i] = w.Text
	}
	Rules()
	for _, routine := range ruleData.Routine {
		wanted := strings.Fields(routine)
		if len(wanted) <= len(words) && slices.EqualFunc(wanted, words[:len(wanted)], func(choices, word string) bool {
			return oneOf(choices, word) || (choices == "*" && plainWord(word))
		}) {
			prefixes = append(prefixes, words[:len(wanted)])
		}
	}
	if prefixes == nil && tables()[u.name] == nil && !shell.Launches(u.name) && !oneOf(open, u.name) && len(words) > 1 && plainWord(words[1]) &&
		!fits(`^(?:run|exec|eval|x|dlx|sh|shell|ssh|call|api|rm|remove|delete|destroy)$`, words[1]) {
		prefixes = append(prefixes, words[:2])
	}
	slices.SortStableFunc(prefixes, func(a, b []string) int { return len(b) - len(a) })
	return prefixes
}

func plainWord(word string) bool { return fits(`^[a-zA-Z][\w:-]*$`, word) }

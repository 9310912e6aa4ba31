// Package noquery stops Bubble Tea's init from asking the terminal for its
// background, which it would do for every subcommand, and which stalls for five
// seconds on a terminal that does not answer.
//
// Go initialises ready packages in the order of their paths. This one must import
// nothing but lipgloss, so that it is ready before Bubble Tea is.
package noquery

import "github.com/charmbracelet/lipgloss"

func init() { lipgloss.SetHasDarkBackground(true) }

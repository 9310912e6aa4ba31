package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// oscFilter mends two faults in how the emulator reads operating system
// commands. Its parser ends one at the byte 0x9C even inside a rune, as in ✓
// (E2 9C 93), and prints the rest on the screen; and it ignores a title that
// holds a semicolon. So the filter withholds that byte and reads titles itself.
type oscFilter struct {
	title string

	afterEscape bool
	inCommand   bool
	command     []byte
}

// filter returns what the emulator should see of p, reusing p's memory. A
// command may span any number of calls.
func (f *oscFilter) filter(p []byte) []byte {
	kept := p[:0]
	for _, b := range p {
		switch {
		case !f.inCommand:
			f.inCommand = f.afterEscape && b == ']'
			f.command = f.command[:0]
		case b == ansi.BEL || b == ansi.ESC:
			f.inCommand = false
			if code, text, _ := strings.Cut(string(f.command), ";"); code == "0" || code == "2" {
				f.title = text
			}
		case b == ansi.CAN || b == ansi.SUB:
			f.inCommand = false
		default:
			f.command = append(f.command, b)
		}
		f.afterEscape = b == ansi.ESC
		if !f.inCommand || b != ansi.ST {
			kept = append(kept, b)
		}
	}
	return kept
}

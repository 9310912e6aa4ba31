package shell

import (
	"strconv"
	"strings"
)

// unescape removes each backslash that stands before one of the given characters.
func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapable, text[i+1]) >= 0 {
			i++
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// decodeANSI reads the inside of $'...'. exact is false for an escape on which
// shells differ; the text is then what bash would make of it.
func decodeANSI(text string) (decoded string, exact bool) {
	const letters, values = `abeEfnrtv\'"`, "\a\b\x1b\x1b\f\n\r\t\v\\'\""
	var b strings.Builder
	exact = true
	for {
		plain, rest, found := strings.Cut(text, `\`)
		if b.WriteString(plain); !found || rest == "" {
			return b.String(), exact
		}
		if i := strings.IndexByte(letters, rest[0]); i >= 0 {
			b.WriteByte(values[i])
			text = rest[1:]
			continue
		}
		base, start, width := 8, 0, 3
		if i := strings.IndexByte("xuU", rest[0]); i >= 0 {
			base, start, width = 16, 1, 2<<i
		}
		var code uint64
		end := start
		for ; end < min(start+width, len(rest)); end++ {
			n, err := strconv.ParseUint(rest[start:end+1], base, 32)
			if err != nil {
				break
			}
			code = n
		}
		switch text = rest[end:]; {
		case end == start:
			b.WriteString(`\` + rest[:end])
			exact = false
		case width > 3 && code > 0:
			b.WriteRune(rune(code))
		case byte(code) == 0:
			return b.String(), false
		default:
			b.WriteByte(byte(code))
		}
	}
}

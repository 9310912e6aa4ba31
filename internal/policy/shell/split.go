package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// special holds the characters that keep text from being split at its spaces.
const special = "|&;<>()$`\\\"'#\n\r\x00"

// Split returns the words of one plain command, with quotes removed and nothing
// expanded. It reports false for any other source.
func Split(source string) ([]string, bool) {
	if !strings.ContainsAny(source, special) {
		words := strings.FieldsFunc(source, func(r rune) bool { return r == ' ' || r == '\t' })
		return words, len(words) > 0
	}
	var words []string
	var word strings.Builder
	var quote byte
	open := false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			word.WriteByte(c)
		case c == '\\' && i+1 < len(source) && (quote == 0 || strings.IndexByte("\"\\$`", source[i+1]) >= 0):
			i++
			word.WriteByte(source[i])
			open = true
		case c == '$' || c == '`':
			return nil, false
		case quote != 0:
			word.WriteByte(c)
		case c == '\'' || c == '"':
			quote, open = c, true
		case c == ' ' || c == '\t':
			if open {
				words, open = append(words, word.String()), false
				word.Reset()
			}
		case strings.IndexByte(special, c) >= 0:
			return nil, false
		default:
			word.WriteByte(c)
			open = true
		}
	}
	if open {
		words = append(words, word.String())
	}
	return words, quote == 0 && len(words) > 0
}

// Join is the inverse of Split.
func Join(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = w
		if w == "" || syntax.IsKeyword(w) || strings.ContainsAny(w, special) || strings.ContainsFunc(w, func(r rune) bool { return r <= ' ' || r > '~' }) {
			quoted[i] = "'" + strings.ReplaceAll(w, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

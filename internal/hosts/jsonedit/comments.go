package jsonedit

import (
	"errors"
	"regexp"
	"strings"

	"github.com/tailscale/hujson"
)

// ParseWithComments is Parse for a file whose owner also reads comments and
// trailing commas.
func ParseWithComments(text string) (Document, error) {
	rest := strings.TrimPrefix(text, byteOrderMark)
	if strings.Trim(rest, whitespace) == "" {
		return Parse(text)
	}
	plain, err := withoutComments(rest)
	if err != nil {
		return Document{}, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return parse(text, text[:len(text)-len(rest)]+plain)
}

// withoutComments keeps every offset.
func withoutComments(text string) (string, error) {
	// A comment on the last line need not end in a newline.
	plain, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return "", err
	}
	return string(plain[:len(text)]), nil
}

var upToComma = regexp.MustCompile(`^(?:\s|//[^\n]*\n|/\*[^*]*\*+(?:[^/*][^*]*\*+)*/)*,`)

// commaAfter returns the offset of the comma that follows m, or -1.
func (d Document) commaAfter(m member) int {
	if gap := upToComma.FindString(d.body[end(m.value):]); gap != "" {
		return end(m.value) + len(gap) - 1
	}
	return -1
}

// hasComment looks at text that lies between values.
func (d Document) hasComment(from, to int) bool {
	return strings.Contains(d.body[from:to], "/")
}

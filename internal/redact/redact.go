// Package redact finds known secrets in text and puts a mask that names the
// variable in their place.
package redact

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Secret is a value to keep out of everything stored or shown.
type Secret struct{ Name, Value string }

// MinLength is the shortest value that is masked.
const MinLength = 8

// TokenPrefix starts every approval token. Tokens are masked by their shape.
const TokenPrefix = "gate_"

const maskPrefix = "[secret:"

var (
	token      = regexp.MustCompile(`(` + TokenPrefix + `[0-9A-F]{8}_)[a-z2-7]{32}`)
	secretName = regexp.MustCompile(`(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS?)($|_)`)
	plainName  = regexp.MustCompile(`(?i)_(FILE|PATH|DIR|URL|ID|NAME|TYPE|BINDINGS?)$`)
	plainValue = regexp.MustCompile(`^([a-z]{0,15}|[A-Z]{0,15}|[0-9]{0,15}|(~|\.\.?|/(home|Users|root|etc|var|run|tmp|usr|opt|mnt|private))/.*)$`)
	notSyntax  = regexp.MustCompile("[^\\s;|&<>()$`'\"]+")
)

// Masker masks a fixed set of secrets, and approval tokens. The zero value
// masks tokens only.
type Masker struct{ known *strings.Replacer }

// New returns a Masker for those secrets that look like credentials. A plain
// word, a short number or a path would hide ordinary text from the reviewer.
// For the same reason spaces and shell syntax inside a value stay visible.
func New(secrets []Secret) Masker {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s Secret) bool {
		return len(s.Value) < MinLength || plainValue.MatchString(s.Value)
	})
	if len(secrets) == 0 {
		return Masker{}
	}
	// Longest first: one secret may begin with another.
	slices.SortFunc(secrets, func(a, b Secret) int {
		return cmp.Or(len(b.Value)-len(a.Value), strings.Compare(a.Name, b.Name))
	})
	var pairs []string
	for _, s := range secrets {
		pairs = append(pairs, s.Value, notSyntax.ReplaceAllLiteralString(s.Value, maskPrefix+s.Name+"]"))
	}
	return Masker{strings.NewReplacer(pairs...)}
}

// Mask returns text with every secret replaced.
func (m Masker) Mask(text string) string {
	if m.known != nil {
		text = m.known.Replace(text)
	}
	if strings.Contains(text, TokenPrefix) {
		text = token.ReplaceAllString(text, "${1}"+maskPrefix+"approval_token]")
	}
	return text
}

// Masks matches what reads as a mask.
var Masks = regexp.MustCompile(regexp.QuoteMeta(maskPrefix) + `[^\]]*\]`)

// Behind returns what each mask in masked stands for in the original, or nil
// unless there is only one way to read it.
func Behind(masked, original string) []string {
	between := Masks.Split(masked, -1)
	rest, ok := strings.CutPrefix(original, between[0])
	if !ok || len(between) == 1 {
		return nil
	}
	if rest, ok = strings.CutSuffix(rest, between[len(between)-1]); !ok {
		return nil
	}
	// Reading from the left and from the right must agree.
	inner, fromRight := between[1:len(between)-1], rest
	values := make([]string, len(inner)+1)
	for i, text := range inner {
		if values[i], rest, ok = strings.Cut(rest, text); !ok || text == "" {
			return nil
		}
	}
	values[len(inner)] = rest
	for i, text := range slices.Backward(inner) {
		at := strings.LastIndex(fromRight, text)
		if at < 0 || fromRight[at+len(text):] != values[i+1] {
			return nil
		}
		fromRight = fromRight[:at]
	}
	return values
}

// FromEnviron picks the secrets out of an environment: variables named like a
// credential, and the password of any URL.
func FromEnviron(environ []string) []Secret {
	var secrets []Secret
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if secretName.MatchString(name) && !plainName.MatchString(name) {
			secrets = append(secrets, Secret{name, value})
		}
		if u, err := url.Parse(value); err == nil {
			if password, ok := u.User.Password(); ok {
				_, escaped, _ := strings.Cut(u.User.String(), ":")
				secrets = append(secrets, Secret{name, password}, Secret{name, escaped})
			}
		}
	}
	return secrets
}

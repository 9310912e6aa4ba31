package visible

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"plain, café, 日本語":          "plain, café, 日本語",
		"\x1b[2Jgone":               "‹ESC›[2Jgone",
		"ok\rrm -rf":                "ok‹CR›rm -rf",
		"a\u202eb":                  "a‹U+202E›b",
		"zero\u200bwidth":           "zero‹U+200B›width",
		"no\u00a0break":             "no‹U+00A0›break",
		"\u009b31m":                 "‹U+009B›31m",
		"tag\U000E0041":             "tag‹U+E0041›",
		"filler\u3164":              "filler‹U+3164›",
		"bad\xffbyte":               "bad‹0xFF›byte",
		"e\u0301\u0301\u0301\u0301": "e\u0301\u0301\u0301‹U+0301›",
		"⚠\ufe0f and a\ufe0f and ⚠\ufe0f\ufe0f": "⚠ and a‹U+FE0F› and ⚠‹U+FE0F›",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextComesOutPrintable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var b strings.Builder
		for range random.IntN(12) {
			b.WriteRune(random.Int32N([]int32{0x100, 0x3000, unicode.MaxRune}[random.IntN(3)]))
		}
		text := b.String()
		shown := Line(text + string([]byte{byte(random.IntN(256))}))
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return !unicode.IsPrint(r) }) || Line(shown) != shown {
			t.Fatalf("Line(%q) = %q", text, shown)
		}

		doc, _ := json.Marshal(text)
		var back string
		escaped := JSON(doc)
		if err := json.Unmarshal(escaped, &back); err != nil || back != text || strings.ContainsFunc(string(escaped), hidden) {
			t.Fatalf("JSON(%s) = %s, which reads as %q (%v)", doc, escaped, back, err)
		}
	}
}

func TestCut(t *testing.T) {
	if got := Cut("héllo", 5) + " " + Cut("héllo", 3); got != "héllo hé…" {
		t.Errorf("got %q", got)
	}
}

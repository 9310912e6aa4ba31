package jsonedit

import (
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Document {
	t.Helper()
	d, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestParseNamesTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF\n{\n\"a\": nope}":     "line 3: invalid JSON",
		"{\r\n\"a\": 1,\r\n\"a\": 2}": "line 3: invalid JSON: duplicate",
		"{\n// comment\n}":            "line 2: invalid JSON",
		"{\n\"a\": [":                 "line 2: invalid JSON",
		"{}\n{}":                      "line 2: invalid JSON",
		"\xff\xfe{\x00}\x00":          "line 1: invalid JSON",
		"\n[]":                        "line 2: the top level",
		"null":                        "line 1: the top level",
	} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: error is %v, want %q", text, err, want)
		}
	}
}

func TestSetCopiesTheLayout(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"blank":        {"\uFEFF", "\uFEFF{\n  \"a\": {\n    \"b.c\": [\n      1\n    ]\n  }\n}\n"},
		"compact":      {`{"x":0}`, `{"x":0,"a":{"b.c":[1]}}`},
		"one line":     {`{"a": {}, "x": 0}`, `{"a": {"b.c": [1]}, "x": 0}`},
		"null parent":  {`{"a":null}`, `{"a":{"b.c":[1]}}`},
		"escaped key":  {`{"\u0061":{"b.c":0 ,"x":0}}`, `{"\u0061":{"b.c":[1] ,"x":0}}`},
		"tabs, CRLF":   {"{\r\n\t\"a\": {}\r\n}", "{\r\n\t\"a\": {\r\n\t\t\"b.c\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}"},
		"four spaces":  {"{\n    \"x\": 0\n}", "{\n    \"x\": 0,\n    \"a\": {\n        \"b.c\": [\n            1\n        ]\n    }\n}"},
		"inline child": {"{\n  \"a\": {\"x\": 0}\n}", "{\n  \"a\": {\"x\": 0, \"b.c\": [1]}\n}"},
	} {
		got, err := mustParse(t, tc.text).Set([]string{"a", "b.c"}, []int{1})
		if err != nil || got.String() != tc.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, tc.want)
		}
	}
}

func TestDelete(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": { "b": 1, "x": 2 }}`:         `{"a": { "x": 2 }}`,
		`{"a": { "x": 1, "b": 2, "y": 3 }}`: `{"a": { "x": 1, "y": 3 }}`,
		`{"a": { "x": 1, "b": 2 }}`:         `{"a": { "x": 1 }}`,
		`{"a": { "b": 1 }, "x": 2}`:         `{"x": 2}`,
		` { "a": { "b": 1 } } `:             ` {} `,
		`{"a": ["b"], "b": 1}`:              `{"a": ["b"], "b": 1}`,
	} {
		if got := mustParse(t, text).Delete([]string{"a", "b"}).String(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

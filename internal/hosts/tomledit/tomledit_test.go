package tomledit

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

func TestSetThenDelete(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"empty":          {"", "[a.b]\nk = 1\n"},
		"no last break":  {"x = 0 # c", "x = 0 # c\n\n[a.b]\nk = 1"},
		"mark and CRLF":  {"\uFEFFx = 0\r\n", "\uFEFFx = 0\r\n\r\n[a.b]\r\nk = 1\r\n"},
		"dotted sibling": {"a.x.y = 0\n", "a.x.y = 0\n\n[a.b]\nk = 1\n"},
		"in a string":    {"x = '''\n[a.b]\n'''\n", "x = '''\n[a.b]\n'''\n\n[a.b]\nk = 1\n"},
		"inline":         {"a = { x = { y = 0 } } # c\n", "a = { x = { y = 0 }, b.k = 1 } # c\n"},
		"empty inline":   {"a = {}\n", "a = {b.k = 1}\n"},
	} {
		got, err := mustParse(t, tc.text).Set([]string{"a", "b", "k"}, 1)
		if err != nil || got.String() != tc.want {
			t.Errorf("%s: got %q (%v), want %q", name, got, err, tc.want)
		}
		if back := got.Delete([]string{"a", "b"}).String(); back != tc.text {
			t.Errorf("%s: came back as %q", name, back)
		}
	}
}

func TestSetInAnExistingTable(t *testing.T) {
	for text, want := range map[string]string{
		"[a.\"b\"]\nk  =  [\n0] # c\n":          "[a.\"b\"]\nk  =  1 # c\n",
		"[a.b] # c\n\n[z]\n":                    "[a.b] # c\nk = 1\n\n[z]\n",
		"[a.b]\n  x = 0 # c\n[a.b.e]\ny = 0\n":  "[a.b]\n  x = 0 # c\n  k = 1\n[a.b.e]\ny = 0\n",
		"[a]\nb.x = 0\nc = 0\n":                 "[a]\nb.x = 0\nb.k = 1\nc = 0\n",
		"[a]\nb = { x = 0, e = { y = 0 } }\n":   "[a]\nb = { x = 0, e = { y = 0 }, k = 1 }\n",
		"[a]\nb = { k = \"old\", x = \"}\" }\n": "[a]\nb = { k = 1, x = \"}\" }\n",
	} {
		if got, err := mustParse(t, text).Set([]string{"a", "b", "k"}, 1); err != nil || got.String() != want {
			t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestDelete(t *testing.T) {
	for text, want := range map[string]string{
		"[a.b]\nk = 1\n# next\n[z]\n[a.b.e]\ny = 0\n[a.bc]\n": "# next\n[z]\n[a.bc]\n",
		"[a]\nb = { k = 1 } # c\nx = 0\n":                     "[a]\nx = 0\n",
		"a = { b = { k = 1 }, x = 0 }":                        "a = { x = 0 }",
		"x = 0\n[[ a . b ]]\nk = 1":                           "x = 0",
	} {
		if got := mustParse(t, text).Delete([]string{"a", "b"}).String(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	if _, err := Parse("x = 0\ny = nope\n"); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
		t.Errorf("error is %v, want one for line 2", err)
	}
	for _, text := range []string{"a = 1\n", "[[a]]\n", "[[a.b]]\n"} {
		if got, err := mustParse(t, text).Set([]string{"a", "b", "k"}, 1); err == nil || !strings.Contains(err.Error(), "not a table") {
			t.Errorf("%q became %q (%v)", text, got, err)
		}
	}
}

package jsonedit

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestAppendKeepsACommentBesideItsValue(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\": [\n  1 // one\n]}":  "{\"a\": [\n  1, // one\n  2\n]}",
		"{\"a\": [\n  1, // one\n]}": "{\"a\": [\n  1, // one\n  2,\n]}",
		"{\"a\": [1 // one, \n]}":    "{\"a\": [1, // one,\n 2 \n]}",
		`{"a": [1 /* , */]}`:         `{"a": [1, /* , */ 2]}`,
	} {
		d, err := ParseWithComments(text)
		if err == nil {
			d, err = d.Append([]string{"a"}, 2)
		}
		if err != nil || d.String() != want {
			t.Errorf("%q: got %q (%v), want %q", text, d, err, want)
		}
	}
}

func TestEditsKeepEveryComment(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	gap := func() string {
		return []string{"", " ", "\n  ", " // c, ]\n", "/* c, ** */", "\r\n// c,\r\n"}[r.IntN(6)]
	}
	for range 3000 {
		var items, want []string
		for i := range r.IntN(4) {
			items, want = append(items, gap()+strconv.Itoa(i)+gap()), append(want, strconv.Itoa(i))
		}
		if len(items) > 0 && r.IntN(2) == 0 {
			items = append(items, "")
		}
		text := gap() + "{" + gap() + `"a":[` + strings.Join(items, ",") + gap() + "]" + gap() + "}" + gap()
		d, err := ParseWithComments(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}

		if i := r.IntN(len(want) + 1); i < len(want) {
			d, want = d.Delete([]string{"a", want[i]}), slices.Delete(want, i, i+1)
		} else if d, err = d.Append([]string{"a"}, 9); err == nil {
			want = append(want, "9")
		}
		again, err := ParseWithComments(d.String())
		var got []string
		for _, value := range again.Get("a").Array() {
			got = append(got, value.Raw)
		}
		if err != nil || !slices.Equal(got, want) || strings.Count(d.String(), " c,") != strings.Count(text, " c,") {
			t.Fatalf("%q became %q (%v), want the values %v", text, d, err, want)
		}
	}
}

package terminal_test

import (
	"fmt"
	"image/color"
	"strings"
	"testing"
)

// received is a script that prints prologue and then, with escapes shown
// as E and bells as B, as many bytes of its input as want has.
func received(prologue, want string) string {
	return fmt.Sprintf(`stty raw -echo; printf '%sready '; head -c %d | tr '\033\007' EB`, prologue, len(want))
}

func TestQueriesAreAnswered(t *testing.T) {
	paper := color.RGBA{R: 0xfa, G: 0xfb, B: 0xfc, A: 0xff}
	for _, tt := range []struct {
		name, query, want string
		background        color.Color
	}{
		{"default background", `\033]11;?\007`, "E]11;rgb:1616/1919/2020B", nil},
		{"given background", `\033]11;?\033\\`, "E]11;rgb:fafa/fbfb/fcfcB", paper},
		{"attributes", `\033[c`, "E[?62;1;6;22c", nil},
		{"cursor, in order", `\033[6n\033[3;5H\033[6n`, "E[1;1RE[3;5R", nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			o := small
			o.Background = tt.background
			mustSee(t, mustStart(t, shell(received(tt.query, tt.want)), o), "ready "+tt.want)
		})
	}
}

func TestUnreadAnswersNeitherStallNorVanish(t *testing.T) {
	// Far more than the kernel buffers in either direction.
	const questions, answer = 40000, "\x1b[1;1R"
	script := fmt.Sprintf(`stty raw -echo; yes "$(printf '\033[6n')" | head -n %d | tr -d '\n'; head -c %d | tr -cd R | wc -c`,
		questions, questions*len(answer))
	mustSee(t, mustStart(t, shell(script), small), fmt.Sprint(questions))
}

func TestPasteIsBracketedOnlyOnRequest(t *testing.T) {
	for _, tt := range []struct{ name, prologue, want string }{
		{"never asked", ``, "text"},
		{"asked", `\033[?2004h`, "E[200~textE[201~"},
		{"withdrawn", `\033[?2004h\033[?2004l`, "text"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			term := mustStart(t, shell(received(tt.prologue, tt.want)), small)
			mustSee(t, term, "ready")
			must(t, term.Paste("text"))
			must(t, term.Wait(patience(t)))
			if got := strings.TrimSpace(term.Screen()); got != "ready "+tt.want {
				t.Errorf("screen = %q, want %q", got, "ready "+tt.want)
			}
		})
	}
}

package look

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
)

func TestWrappingAndFittingKeepTextAndWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pieces := []string{"a", "word", " ", "  ", "日本", "e\u0301", "🙂", "\x1b[2J", "\n", strings.Repeat("x", 40)}
	theme := NewTheme(termenv.TrueColor, Dark)
	for range 3000 {
		var line Line
		for range random.IntN(5) {
			text := ""
			for range random.IntN(12) {
				text += pieces[random.IntN(len(pieces))]
			}
			line = append(line, Role(random.IntN(int(roles))).Text(text)...)
		}
		w, whole := 2+random.IntN(40), ""
		for _, row := range line.Wrap(w) {
			if whole += row.String(); ansi.StringWidth(row.String()) > w {
				t.Fatalf("%q is wider than %d", row.String(), w)
			}
		}
		if whole != line.String() {
			t.Fatalf("wrapping %q gave %q", line.String(), whole)
		}
		shown := theme.Render([]Line{line.Fit(w)})
		if ansi.StringWidth(shown) != w || strings.Contains(shown, "\x1b[2J") || strings.Contains(shown, "\n") {
			t.Fatalf("fitting %q to %d gave %q", line.String(), w, shown)
		}
	}
}

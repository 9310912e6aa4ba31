package look

import "strings"

// Wrap breaks the line into lines of at most w cells, after a space where there
// is one. Every character is kept.
func (l Line) Wrap(w int) []Line {
	w = max(w, 2) // a wide character must fit
	var lines []Line
	for {
		head, rest := l.Split(w)
		if rest == nil {
			return append(lines, head)
		}
		if head.Width() == 0 { // one cluster that is wider than the line
			head, rest = l.Split(l.firstWidth())
		} else if at := head.lastBreak(); at > w/3 {
			head, rest = l.Split(at)
		}
		lines, l = append(lines, head), rest
	}
}

// lastBreak returns the cell after the line's last space, or 0.
func (l Line) lastBreak() int {
	end := l.Width()
	for i := len(l) - 1; i >= 0; i-- {
		if at := strings.LastIndexByte(l[i].text, ' '); at >= 0 {
			return end - width(l[i].text[at+1:])
		}
		end -= l[i].width
	}
	return 0
}

func (l Line) firstWidth() (w int) {
	for head, _ := l.Split(w); head.Width() == 0; head, _ = l.Split(w) {
		w++
	}
	return w
}

// Hang wraps body beside label, so that later lines line up under the first.
func Hang(label, body Line, w int) []Line {
	lines := body.Wrap(w - label.Width())
	indent := Space(label.Width())
	for i, line := range lines {
		lines[i] = Join(label, line)
		label = indent
	}
	return lines
}

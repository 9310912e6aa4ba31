package hosts

import (
	"fmt"

	"github.com/aymanbagabas/go-udiff"
)

// diff compares two versions of our entries rather than of the file, where even
// a changed line can hold other servers' keys.
func (f file) diff(before, after string, l Launch) (diff string, err error) {
	for _, p := range f.parts {
		from, err := p.excerpt(before, l)
		if err != nil {
			return "", err
		}
		to, err := p.excerpt(after, l)
		if err != nil {
			return "", err
		}
		label := fmt.Sprintf("%s (%s)", f.path, p.key())
		diff += udiff.Unified(label, label, from, to)
	}
	return diff, nil
}

package journal

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
)

// NewID returns a random id such as THR-4F2A9C1B for which the query taken
// finds no row.
func (tx *Tx) NewID(ctx context.Context, prefix, taken string) (string, error) {
	for {
		id := fmt.Sprintf("%s-%X", prefix, tx.ids.next())
		if found, err := Value[bool](ctx, tx, taken, id); !found {
			return id, err
		}
	}
}

// TidyID returns an id, as a caller may have typed it, in the form that NewID gives.
func TidyID(text string) string { return strings.ToUpper(strings.TrimSpace(text)) }

// ids makes random numbers. Those of one commit begin alike, so that they fall on the
// same few pages of each index: to write a page costs far more than to add a row to it.
type ids struct {
	last [4]byte
	made int
}

// mostAlike keeps the numbers that begin alike far apart.
const mostAlike = 64

func (s *ids) next() [4]byte {
	if s.made%mostAlike == 0 {
		rand.Read(s.last[:2])
	}
	s.made++
	rand.Read(s.last[2:])
	return s.last
}

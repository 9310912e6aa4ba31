package terminal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// Type sends keys as raw bytes in one write, so a program may read them as one
// event. It blocks while the program's input buffer is full.
func (t *Terminal) Type(keys string) error {
	_, err := t.device.master.WriteString(keys)
	if errors.Is(err, os.ErrClosed) {
		err = ErrExited
	}
	if err != nil {
		return fmt.Errorf("send input: %w", err)
	}
	return nil
}

// Paste sends text unaltered, between paste brackets if the program has turned
// them on.
func (t *Terminal) Paste(text string) error {
	t.mu.Lock()
	bracketed := t.display.bracketedPaste
	t.mu.Unlock()
	if bracketed {
		text = ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd
	}
	return t.Type(text)
}

// relay copies answers to the program in order until their source ends.
//
// It reads on even while the program is not taking input. The emulator writes
// an answer in the middle of parsing output, so a plain io.Copy would deadlock
// with a program that asks many questions before it reads.
func relay(program io.Writer, answers io.Reader) {
	// The one slot holds everything that is not yet being written.
	backlog := make(chan []byte, 1)
	var writing sync.WaitGroup
	writing.Go(func() {
		for p := range backlog {
			_, _ = program.Write(p) // fails only when nobody is left to answer
		}
	})
	defer writing.Wait()
	defer close(backlog)

	buf := make([]byte, 256)
	for {
		n, err := answers.Read(buf)
		if err != nil {
			return
		}
		var unsent []byte
		select {
		case unsent = <-backlog:
		default:
		}
		backlog <- append(unsent, buf[:n]...)
	}
}

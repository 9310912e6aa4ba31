// Package examine looks inside files that anyone may have made: the length of audio,
// and the text of a PDF. Parsers of such files can loop, overflow their stack or
// unpack gigabytes, and Go cannot stop a goroutine that does. So the work is done by
// a second process of this program, which is given only the open file and has limits
// of time and memory.
package examine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Command is the subcommand that must call Serve with its one argument.
const Command = "examine"

// PDF is the media type whose text Pages reads.
const PDF = "application/pdf"

const (
	mostTime   = time.Minute
	mostMemory = 512 << 20
)

// turns bounds how many of those processes there are.
var turns = make(chan struct{}, 2)

// findings is what the second process says.
type findings struct {
	Recording Recording `json:"recording"`
	Pages     []string  `json:"pages"`
	Fault     string    `json:"fault"`
}

// Measure returns the length of a recording whose media type is Measurable.
func Measure(ctx context.Context, file *os.File, mediaType string) (Recording, error) {
	f, err := ask(ctx, file, mediaType)
	return f.Recording, err
}

// Pages returns the text of each page of a PDF.
func Pages(ctx context.Context, file *os.File) ([]string, error) {
	f, err := ask(ctx, file, PDF)
	return f.Pages, err
}

func ask(ctx context.Context, file *os.File, mediaType string) (f findings, err error) {
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return f, ctx.Err()
	}
	program, err := os.Executable()
	if err != nil {
		return f, err
	}
	var said bytes.Buffer
	cmd := exec.CommandContext(ctx, program, Command, mediaType)
	cmd.Stdin, cmd.Stdout, cmd.Env = file, &said, []string{}
	if err := cmd.Start(); err != nil {
		return f, fmt.Errorf("start a process to read it: %w", err)
	}
	if cmd.Wait() != nil || json.Unmarshal(said.Bytes(), &f) != nil {
		return f, cmp.Or(ctx.Err(), errDamaged)
	}
	if f.Fault != "" {
		return findings{}, errors.New(f.Fault)
	}
	return f, nil
}

var errDamaged = errors.New("it is damaged")

// Serve examines standard input, which must be a file, and writes what it finds. The
// process must end when it returns, since the work may not have.
func Serve(mediaType string) error {
	out := os.Stdout
	os.Stdout = os.Stderr // the PDF library prints
	debug.SetMaxStack(mostMemory / 8)
	done := make(chan findings)
	go func() { done <- look(os.Stdin, mediaType) }()
	return json.MarshalWrite(out, await(done), jsontext.AllowInvalidUTF8(true))
}

// await keeps the limits from within, so that they hold on every system and without the first process.
func await(done <-chan findings) (f findings) {
	// All that was ever taken from the system, so that a peak between two looks counts too.
	used := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for over, late, tick := false, time.After(mostTime), time.Tick(10*time.Millisecond); !over; {
		select {
		case f = <-done:
			over = true
		case <-late:
			return findings{Fault: fmt.Sprintf("reading it took over %.0f seconds", mostTime.Seconds())}
		case <-tick:
		}
		if metrics.Read(used); used[0].Value.Uint64() > mostMemory {
			return findings{Fault: fmt.Sprintf("reading it took over %d MiB of memory", mostMemory>>20)}
		}
	}
	return f
}

func look(file *os.File, mediaType string) (f findings) {
	defer func() {
		if recover() != nil {
			f = findings{Fault: errDamaged.Error()}
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return findings{Fault: err.Error()}
	}
	if whole := io.NewSectionReader(file, 0, info.Size()); mediaType == PDF {
		f.Pages, err = readPages(whole)
	} else {
		f.Recording, err = measure(whole, mediaType)
	}
	if err != nil {
		return findings{Fault: err.Error()}
	}
	return f
}

package tui

import (
	"bytes"
	"context"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/cancelreader"
	"github.com/muesli/termenv"
	"golang.org/x/term"

	"github.com/gatehouse/gatehouse/tui/look"
)

type environ func(string) string

func (e environ) Getenv(key string) string { return e(key) }
func (environ) Environ() []string          { return nil }

func (t Terminal) theme() *look.Theme {
	profile := termenv.NewOutput(t.Out, termenv.WithEnvironment(environ(t.Getenv)), termenv.WithTTY(true)).EnvColorProfile()
	switch strings.ToLower(t.Getenv("GATEHOUSE_THEME")) {
	case "dark":
		return look.NewTheme(profile, look.Dark)
	case "light":
		return look.NewTheme(profile, look.Light)
	}
	if profile == termenv.Ascii || profile == termenv.ANSI {
		return look.NewTheme(profile, look.Unknown)
	}
	return look.NewTheme(profile, t.ground())
}

var (
	backgroundReply = regexp.MustCompile(`\]11;(rgba?:[0-9a-fA-F/]+)`)
	attributesReply = regexp.MustCompile(`\[\?[0-9;]*c`)
	// lateReply is how Bubble Tea reads a backgroundReply that came after ground gave up: as typed text.
	lateReply = regexp.MustCompile(`^\]?11;rgba?:[0-9a-fA-F/]+$`)
)

// ground asks the terminal for its background. termenv can too, but never asks
// through tmux, cannot say "unknown", and waits five seconds for a mute terminal.
func (t Terminal) ground() look.Ground {
	state, err := term.MakeRaw(int(t.In.Fd()))
	if err != nil {
		return look.Unknown
	}
	defer term.Restore(int(t.In.Fd()), state) //nolint:errcheck // Bubble Tea reports a terminal that cannot be set
	in, err := cancelreader.NewReader(t.In)
	if err != nil {
		return look.Unknown
	}
	defer in.Close()
	defer time.AfterFunc(400*time.Millisecond, func() { in.Cancel() }).Stop()

	// Every terminal answers the second question, which ends the wait for the first.
	_, err = io.WriteString(t.Out, ansi.RequestBackgroundColor+ansi.RequestPrimaryDeviceAttributes)
	var answers bytes.Buffer
	for err == nil && !attributesReply.Match(answers.Bytes()) {
		_, err = io.CopyN(&answers, in, 1)
	}
	reply := backgroundReply.FindSubmatch(answers.Bytes())
	if reply == nil {
		return look.Unknown
	}
	colour := ansi.XParseColor(string(reply[1]))
	if colour == nil {
		return look.Unknown
	}
	if r, g, b, _ := colour.RGBA(); 3*r+6*g+b > 10*0x8000 {
		return look.Light
	}
	return look.Dark
}

// allowPassthrough lets notifications out of this tmux pane, which tmux 3.3 and
// later refuse by default, and returns a function that undoes it.
func (t Terminal) allowPassthrough(ctx context.Context) (undo func()) {
	pane := t.Getenv("TMUX_PANE")
	if t.Getenv("TMUX") == "" || pane == "" {
		return func() {}
	}
	set := func(args ...string) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		// Without it there is still the bell.
		_ = exec.CommandContext(ctx, "tmux", append([]string{"set-option", "-p", "-t", pane}, args...)...).Run()
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		set("allow-passthrough", "on")
		set("allow-passthrough", "all") // from tmux 3.4: also while the pane is out of sight
	}()
	return func() {
		<-done
		set("-u", "allow-passthrough")
	}
}

package terminal_test

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/terminal"
)

var small = terminal.Options{Width: 60, Height: 6}

func shell(script string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", script)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}
	return cmd
}

func mustStart(t *testing.T, cmd *exec.Cmd, o terminal.Options) *terminal.Terminal {
	t.Helper()
	term, err := terminal.Start(cmd, o)
	must(t, err)
	t.Cleanup(term.Kill)
	return term
}

func mustSee(t *testing.T, term *terminal.Terminal, text string) {
	t.Helper()
	must(t, term.Await(patience(t), func(screen string) bool { return strings.Contains(screen, text) }))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patience(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func never(string) bool { return false }

func TestStartRefusesWhatCannotRun(t *testing.T) {
	if _, err := terminal.Start(shell("true"), terminal.Options{}); err == nil {
		t.Error("started without a size")
	}
	if _, err := terminal.Start(exec.Command(t.TempDir()+"/absent"), small); !errors.Is(err, syscall.ENOENT) {
		t.Errorf("starting an absent program: %v", err)
	}
}

func TestControlCInterruptsTheProgram(t *testing.T) {
	term := mustStart(t, shell(`echo ready; read -r _`), small)
	mustSee(t, term, "ready")
	must(t, term.Type("\x03"))
	if err := term.Wait(patience(t)); err == nil || err.Error() != "signal: interrupt" {
		t.Errorf("Wait() = %v", err)
	}
}

func TestRedirectedProgramStillHasTheTerminal(t *testing.T) {
	var stdout bytes.Buffer
	cmd := shell(`cat; echo direct >/dev/tty`)
	cmd.Stdin, cmd.Stdout = strings.NewReader("piped"), &stdout
	term := mustStart(t, cmd, small)
	must(t, term.Wait(patience(t)))
	if screen := strings.TrimSpace(term.Screen()); screen != "direct" || stdout.String() != "piped" {
		t.Errorf("screen %q, stdout %q", screen, stdout.String())
	}
}

func TestResizeReachesProgramAndScreen(t *testing.T) {
	term := mustStart(t, shell(`stty size; read -r _; stty size; read -r _`), small)
	mustSee(t, term, "6 60")
	must(t, term.Resize(30, 9))
	must(t, term.Type("\r"))
	mustSee(t, term, "9 30")
	if rows := term.Snapshot().Rows; len(rows) != 9 || len(rows[0]) != 30 {
		t.Errorf("screen is %dx%d", len(rows[0]), len(rows))
	}
}

func TestWaitReturnsAfterAllOutput(t *testing.T) {
	term := mustStart(t, shell(`printf '%050000d' 0; printf end; exit 3`), small)
	exit, ok := errors.AsType[*exec.ExitError](term.Wait(patience(t)))
	if !ok || exit.ExitCode() != 3 {
		t.Fatalf("exit = %v", exit)
	}
	if n := len(term.Output()); n != 50003 || !strings.HasSuffix(term.Screen(), "0end") {
		t.Errorf("%d bytes, screen:\n%s", n, term.Screen())
	}
}

func TestWaitDoesNotWaitForDescendants(t *testing.T) {
	// yes ignores the hang-up and ends when its terminal is released.
	term := mustStart(t, shell(`trap '' HUP; yes "$(printf '\033[Hbusy')" & read -r _`), small)
	mustSee(t, term, "busy")
	must(t, term.Type("\r"))
	must(t, term.Wait(patience(t)))
}

func TestAwaitFailuresShowTheScreen(t *testing.T) {
	term := mustStart(t, shell(`echo stuck here; read -r _; exit 4`), small)
	mustSee(t, term, "stuck here")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, err := range []error{term.Await(cancelled, never), term.Wait(cancelled)} {
		if !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "stuck here") {
			t.Errorf("when cancelled: %v", err)
		}
	}

	must(t, term.Type("\r"))
	err := term.Await(patience(t), never)
	if !errors.Is(err, terminal.ErrExited) || !strings.Contains(err.Error(), "exit status 4); the screen shows:\nstuck here") {
		t.Errorf("after exit: %v", err)
	}
}

func TestAwaitWakesForInvisibleOutput(t *testing.T) {
	term := mustStart(t, shell(`read -r _; printf '\033]2;✓ done\007'; read -r _`), small)
	must(t, term.Type("\r"))
	must(t, term.Await(patience(t), func(string) bool { return term.Title() == "✓ done" }))
	if !bytes.HasSuffix(term.Output(), []byte("\x1b]2;✓ done\a")) {
		t.Errorf("Output() = %q", term.Output())
	}
}

func TestKillReleasesEverything(t *testing.T) {
	term := mustStart(t, shell(`stty raw; echo ready; exec sleep 600`), small)
	mustSee(t, term, "ready")
	// The program never reads, so this blocks; the echo shows that it has begun.
	typed := make(chan error, 1)
	go func() { typed <- term.Type(strings.Repeat("x", 1<<20)) }()
	mustSee(t, term, "xxx")

	term.Kill()
	term.Kill()
	if err := syscall.Kill(term.Pid(), 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("looking for the process: %v", err)
	}
	for _, err := range []error{<-typed, term.Paste("x"), term.Resize(9, 9)} {
		if !errors.Is(err, terminal.ErrExited) {
			t.Errorf("after Kill: %v", err)
		}
	}
	mustSee(t, term, "xxx")
}

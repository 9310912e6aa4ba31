// Command screenshots remakes the pictures in this folder. It builds gatehouse,
// runs its demo in a pseudo-terminal and presses keys:
//
//	go run ./screenshots
package main

import (
	"context"
	"flag"
	"fmt"
	"image/color"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gatehouse/gatehouse/internal/terminal"
	"github.com/gatehouse/gatehouse/screenshots/picture"
	"github.com/gatehouse/gatehouse/tui/pane"
)

// step presses keys, waits for some text, and takes a picture if it has a name.
type step struct{ keys, await, picture string }

type scene struct {
	options terminal.Options
	env     []string
	steps   []step
}

var (
	ink   = color.RGBA{0x24, 0x29, 0x33, 0xff}
	paper = color.RGBA{0xfc, 0xfc, 0xfa, 0xff}
)

// live stands for the decision keys being live.
const live = "(live)"

// full waits until every scripted agent has asked.
var full = step{"", "Inbox (5)", ""}

var scenes = []scene{
	{terminal.Options{Width: 124, Height: 30}, nil, []step{
		full,
		{"j", "rewrites remote history", "command"},
		{"k", live, ""},
		{"r", "what should", ""},
		{"Reduce to $250\r", "Revision 2", ""},
		{"", live, "revision"},
		{"a", "Approved", ""},
		{"2", "completed", ""},
		{"j", "grep -rn", "runs"},
		{"3", "no dropped tables", "rules"},
		{"4", "following", ""},
		{"/refund 250\r", "Reduce to $250", "audit"},
	}},
	{terminal.Options{Width: 124, Height: 30, Foreground: ink, Background: paper}, nil, []step{
		full,
		{"G", "IdempotencyKey", "light-diff"},
		{"a", "What should happen", ""},
		{"G", live, ""},
		{"a", "Question 1 of 1", "light-question"},
		{"\r", "Plan: Return", ""},
		{"G", "dry run", "light-plan"},
	}},
	{terminal.Options{Width: 124, Height: 30}, nil, []step{
		full,
		{"j", live, ""},
		{"a", "enter approve", ""},
		{"\r", "npm test", ""},
		{"G", live, ""},
		{"A", "Always allow", "always"},
	}},
	{terminal.Options{Width: 80, Height: 24}, nil, []step{
		full,
		{"j", live, ""},
		{"a", "enter approve", "narrow"},
	}},
	{terminal.Options{Width: 80, Height: 24, Foreground: ink, Background: paper}, nil, []step{
		full,
		{"", live, ""},
		{"e", "Edit the payload", ""},
		{"\x7f\x7f\x7f\x7f320,\x13", "Your edit", "narrow-light-edit"},
	}},
	{terminal.Options{Width: 80, Height: 24}, []string{"NO_COLOR=1"}, []step{
		full,
		{"G", live, ""},
		{"d", "why, if you", ""},
		{"Add a test for this first", "first", "narrow-no-colour"},
	}},
}

func main() {
	out := flag.String("out", "screenshots", "the folder for the pictures")
	flag.Parse()
	if err := run(*out); err != nil {
		log.Fatal(err)
	}
}

func run(out string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	home, err := os.MkdirTemp("", "shots")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	program := filepath.Join(home, "gatehouse")
	if text, err := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/gatehouse/gatehouse/cmd/gatehouse").CombinedOutput(); err != nil {
		return fmt.Errorf("build gatehouse: %w\n%s", err, text)
	}
	var group errgroup.Group
	for _, s := range scenes {
		cmd := exec.CommandContext(ctx, program, "demo")
		cmd.Env = append([]string{"TERM=xterm-256color", "COLORTERM=truecolor", "HOME=" + home, "TMPDIR=" + home}, s.env...)
		group.Go(func() error { return s.play(ctx, cmd, out) })
	}
	return group.Wait()
}

func (s scene) play(ctx context.Context, cmd *exec.Cmd, out string) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	t, err := terminal.Start(cmd, s.options)
	if err != nil {
		return err
	}
	defer t.Kill()
	for _, step := range s.steps {
		if err := t.Type(step.keys); err != nil {
			return err
		}
		if step.await == live {
			time.Sleep(pane.GuardTime + 200*time.Millisecond)
		} else if err := t.Await(ctx, func(screen string) bool { return strings.Contains(screen, step.await) }); err != nil {
			return fmt.Errorf("wait for %q: %w", step.await, err)
		}
		if step.picture == "" {
			time.Sleep(50 * time.Millisecond) // the rest of the frame
			continue
		}
		time.Sleep(pane.GuardTime + 200*time.Millisecond)
		img, err := picture.Draw(t.Snapshot(), t.Title())
		if err == nil {
			err = picture.Save(filepath.Join(out, step.picture+".png"), img)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Command gatehouse-hook is the small program that hosts start on every tool
// call. It relays bytes to the console. If there is none, or it goes away, it
// hands over to "gatehouse hook", which is the whole implementation.
//
//	gatehouse-hook HOST [--config DIR --data DIR]
package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gatehouse/gatehouse/internal/hookwire"
	"github.com/gatehouse/gatehouse/internal/places"
)

func main() {
	code, err := relay(os.Args[1:])
	if err != nil {
		// Hooks are installed so that this blocks a tool call, and nothing else.
		_, _ = os.Stderr.WriteString("gatehouse-hook: " + err.Error() + "\n")
		code = 1
	}
	os.Exit(code)
}

func relay(args []string) (code int, err error) {
	var home places.Home
	switch {
	case len(args) == 1 && !strings.HasPrefix(args[0], "-"):
		home, err = places.FindHome()
	case len(args) == 5 && args[1] == "--config" && args[3] == "--data":
		home = places.Home{Config: args[2], Data: args[4]}
	default:
		return 0, errors.New("hosts start this as `gatehouse-hook HOST`; set that up with `gatehouse connect HOST`")
	}
	var console *hookwire.Conn
	if err == nil {
		console, err = hookwire.Dial(home)
	}
	if err != nil {
		return handOver(args, nil)
	}
	request, err := hookwire.NewRequest(args[0], os.Getenv, os.Stdin)
	if err != nil {
		return 0, err
	}
	switch reply, err := console.Ask(request); {
	case errors.Is(err, hookwire.ErrHostGone):
		return 0, err
	case err != nil:
		return handOver(args, request.Payload)
	default:
		return reply.Print(os.Stdout, os.Stderr), nil
	}
}

// handOver runs the whole hook. payload is nil while standard input is unread.
func handOver(args []string, payload []byte) (code int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	program := filepath.Join(filepath.Dir(self), strings.Replace(filepath.Base(self), "gatehouse-hook", "gatehouse", 1))
	if program == self {
		return 0, errors.New("this program must be named gatehouse-hook, and lie beside gatehouse")
	}
	argv, stdin := append([]string{program, "hook", "--direct"}, args...), os.Stdin
	if payload == nil {
		_ = syscall.Exec(program, argv, os.Environ()) // where it fails, starting it says why
	} else {
		var feed *os.File
		if stdin, feed, err = os.Pipe(); err != nil {
			return 0, err
		}
		go func() {
			_, _ = feed.Write(payload) // the hook refuses a payload that is cut short
			_ = feed.Close()
		}()
	}
	child, err := os.StartProcess(program, argv, &os.ProcAttr{Files: []*os.File{stdin, os.Stdout, os.Stderr}})
	if err != nil {
		return 0, err
	}
	state, err := child.Wait()
	if err == nil && state.ExitCode() < 0 {
		err = errors.New("gatehouse hook: " + state.String())
	}
	return state.ExitCode(), err
}

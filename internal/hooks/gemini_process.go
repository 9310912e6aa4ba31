package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// findGemini looks for Gemini CLI among a hook's nearest ancestors, and reports
// whether a person is at it. Its hooks are not told, and without one it waits for
// ever when it is made to ask. Where there is no /proc, nobody is assumed to be.
func findGemini(pid int) (found int, attended bool) {
	const generations = 3 // a shell or two stand between
	for range generations {
		proc := fmt.Sprintf("/proc/%d/", pid)
		line, err := os.ReadFile(proc + "cmdline")
		if err != nil {
			break
		}
		args := strings.Split(string(line), "\x00")
		if name := filepath.Base(args[0]); name == "node" || name == "gemini" {
			headless := slices.ContainsFunc(args, func(arg string) bool { return arg == "-p" || arg == "--prompt" || strings.HasPrefix(arg, "--prompt=") })
			return pid, !headless && isTerminal(proc+"fd/0") && isTerminal(proc+"fd/1")
		}
		status, _ := os.ReadFile(proc + "status")
		_, rest, _ := strings.Cut(string(status), "\nPPid:")
		if _, err := fmt.Sscan(rest, &pid); err != nil {
			break
		}
	}
	return 0, false
}

func isTerminal(descriptor string) bool {
	device, _ := os.Readlink(descriptor)
	return strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty")
}

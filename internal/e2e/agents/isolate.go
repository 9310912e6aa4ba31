package agents

import (
	"fmt"
	"os"
	"testing"
)

// isolated is set before any test starts, once the network has been checked.
var isolated bool

// Isolate runs the tests in a new network namespace that has only loopback, and
// returns their exit code. It needs Linux, and either root or unprivileged user
// namespaces.
//
// It starts the test binary a second time, so whatever TestMain does before
// calling it happens twice. The tests cannot download anything.
func Isolate(m *testing.M) int {
	code, err := runIsolated(func() int {
		isolated = true
		return m.Run()
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "isolate the tests:", err)
		return 1
	}
	return code
}

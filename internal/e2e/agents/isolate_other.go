//go:build !linux

package agents

import "errors"

func runIsolated(func() int) (int, error) {
	return 0, errors.New("only Linux has network namespaces; run these tests on Linux")
}

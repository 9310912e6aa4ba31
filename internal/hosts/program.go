package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

const programName = "gatehouse"

// goRunBinary matches where "go run" keeps a binary: in a temporary build
// folder, or in the build cache. It goes by shape because GOTMPDIR and GOCACHE
// can put either anywhere.
var goRunBinary = regexp.MustCompile(`/go-build\d+/b\d+/|/[0-9a-f]{2}/[0-9a-f]{64}-d/`)

// Program returns the path by which a host should start the running binary.
// It prefers a link on PATH, because package managers keep that in place when
// an upgrade removes the versioned file behind it. Under "go run" there is no
// lasting path, which is an error.
func Program() (string, error) {
	running, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find the running program: %w", err)
	}
	return lastingPath(running, filepath.SplitList(os.Getenv("PATH")))
}

func lastingPath(running string, searchPath []string) (string, error) {
	target, err := filepath.EvalSymlinks(running)
	if err != nil {
		return "", fmt.Errorf("find the running program: %w", err)
	}
	if goRunBinary.MatchString(filepath.ToSlash(target)) {
		return "", fmt.Errorf("this gatehouse is a temporary build that Go will delete (%s); run `go install ./cmd/...` and use the installed gatehouse", target)
	}
	for _, dir := range searchPath {
		for _, name := range []string{programName, filepath.Base(target)} {
			link := filepath.Join(dir, name)
			if filepath.IsAbs(link) && link != target && sameFile(link, target) {
				return link, nil
			}
		}
	}
	return running, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

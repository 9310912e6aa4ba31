// Package version knows which gatehouse this is.
package version

import (
	"runtime/debug"

	"golang.org/x/mod/semver"
)

// stamped is set by the linker for builds that the Go toolchain cannot version.
var stamped string

// String returns the version of this build, or "dev".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && semver.IsValid(info.Main.Version) {
		return info.Main.Version
	}
	return "dev"
}

// OlderThan reports whether other is known to be a later version than this one.
func OlderThan(other string) bool {
	return semver.IsValid(String()) && semver.Compare(String(), other) < 0
}

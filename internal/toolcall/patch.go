package toolcall

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// The lines of Codex's patch format that name a file.
const (
	addFile    = "*** Add File: "
	updateFile = "*** Update File: "
	deleteFile = "*** Delete File: "
	moveTo     = "*** Move to: "
)

// patchedPaths errs towards too many: it takes every line that could name a file.
func patchedPaths(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, marker := range []string{addFile, updateFile, deleteFile, moveTo} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), marker); ok {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// patchedByShell is patchedPaths for a patch inside a command, which may change
// folder first. Each path is taken from every folder that the command names.
func patchedByShell(command string) []string {
	const most = 256
	paths, folders := patchedPaths(command), []string{"."}
	if len(paths) == 0 {
		return nil
	}
	for _, step := range cdTargets(command) {
		for _, from := range folders {
			if len(folders) < most {
				folders = append(folders, within(from, step))
			}
		}
	}
	all := slices.Clone(paths)
	for _, folder := range folders[1:] {
		for _, path := range paths[:min(len(paths), most)] {
			all = append(all, within(folder, path))
		}
	}
	return all
}

// within does not clean the path, since ".." after a link is for the rules to resolve.
func within(folder, path string) string {
	if folder == "." || filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
		return path
	}
	return folder + "/" + path
}

func cdTargets(command string) (targets []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 1 && (call.Args[0].Lit() == "cd" || call.Args[0].Lit() == "pushd") {
			// A target that is known only when it runs is for the rules to doubt.
			if target, err := expand.Literal(&expand.Config{NoUnset: true}, call.Args[len(call.Args)-1]); err == nil {
				targets = append(targets, target)
			}
		}
		return true
	})
	return targets
}

// parsePatch reads a patch strictly, and reports whether every line was understood.
func parsePatch(patch string) (changes []Change, ok bool) {
	body, begins := strings.CutPrefix(strings.TrimSpace(patch), "*** Begin Patch\n")
	body, ends := strings.CutSuffix(body, "*** End Patch")
	if !begins || !ends {
		return nil, false
	}
	var named []string
	lines := slices.Collect(strings.Lines(body))
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && (!strings.HasPrefix(lines[end], "*** ") || strings.HasPrefix(lines[end], moveTo)) {
			end++
		}
		change, ok := parseFile(strings.TrimSpace(lines[0]), lines[1:end])
		if !ok {
			return nil, false
		}
		if named = append(named, change.Path); change.MoveTo != "" {
			named = append(named, change.MoveTo)
		}
		changes, lines = append(changes, change), lines[end:]
	}
	// Each file is shown against the disk, which is wrong for one that is named twice.
	once := len(slices.Compact(slices.Sorted(slices.Values(named)))) == len(named)
	return changes, len(changes) > 0 && once && slices.Equal(named, patchedPaths(patch))
}

func parseFile(header string, lines []string) (c Change, ok bool) {
	if c.Path, c.Delete = strings.CutPrefix(header, deleteFile); c.Delete {
		return c, len(lines) == 0
	}
	if c.Path, ok = strings.CutPrefix(header, addFile); ok {
		h, ok := parseHunk(lines)
		c.Whole = &h.New
		return c, ok && h.Old == ""
	}
	if c.Path, ok = strings.CutPrefix(header, updateFile); !ok {
		return c, false
	}
	if len(lines) > 0 && strings.HasPrefix(lines[0], moveTo) {
		c.MoveTo, lines = strings.TrimSpace(lines[0])[len(moveTo)-1:], lines[1:]
		c.MoveTo = strings.TrimPrefix(c.MoveTo, " ")
	}
	for len(lines) > 0 {
		anchor, marked := strings.CutPrefix(strings.TrimSuffix(lines[0], "\n"), "@@")
		if marked {
			lines = lines[1:]
		}
		end := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "@@") })
		if end < 0 {
			end = len(lines)
		}
		h, ok := parseHunk(lines[:end])
		if !ok || end == 0 {
			return c, false
		}
		if marked {
			h.Anchor = strings.TrimPrefix(anchor, " ")
		}
		c.Hunks, lines = append(c.Hunks, h), lines[end:]
	}
	return c, true
}

func parseHunk(lines []string) (Hunk, bool) {
	var old, now strings.Builder
	for _, line := range lines {
		if line == "\n" {
			line = " \n"
		}
		if line[0] == ' ' || line[0] == '-' {
			old.WriteString(line[1:])
		}
		if line[0] == ' ' || line[0] == '+' {
			now.WriteString(line[1:])
		} else if line[0] != '-' {
			return Hunk{}, false
		}
	}
	return Hunk{Old: old.String(), New: now.String(), Lines: true}, true
}

// Package hosts registers gatehouse with coding clients, and removes it again.
//
// Connect and Disconnect only read. They return one Change for each file that
// has to differ, and nothing is written until a Change is applied.
package hosts

import (
	"fmt"
	"path/filepath"
	"strings"
)

// A Host is a coding client that gatehouse can be connected to.
// Get one from Find or All.
type Host struct {
	Name  string // as typed on the command line
	Title string // as its makers write it

	// serversFile returns the JSON file that lists the user's MCP servers.
	serversFile func() (string, error)
}

// Launch says how a host starts gatehouse: it runs "Program mcp" with Env.
type Launch struct {
	Program string // an absolute path, usually from Program
	Env     map[string]string
}

// All returns the known hosts.
func All() []Host {
	return []Host{claude}
}

// Find returns the host called name, in any letter case.
func Find(name string) (Host, error) {
	var known []string
	for _, h := range All() {
		if strings.EqualFold(h.Name, name) {
			return h, nil
		}
		known = append(known, h.Name)
	}
	return Host{}, fmt.Errorf("unknown host %q: use one of: %s", name, strings.Join(known, ", "))
}

// Connect plans the changes that make the host start gatehouse. There are none
// if it already does so as l says. In an existing entry only the program and
// the variables in l.Env are updated; whatever else it holds is the user's.
func (h Host) Connect(l Launch) ([]Change, error) {
	if !filepath.IsAbs(l.Program) {
		return nil, fmt.Errorf("%s starts gatehouse from any folder, so it needs an absolute path, not %q", h.Title, l.Program)
	}
	servers, err := h.readServers()
	if err != nil {
		return nil, err
	}
	return addServer(servers, l)
}

// Disconnect plans the changes that remove gatehouse from the host. There are
// none if it is not connected.
func (h Host) Disconnect() ([]Change, error) {
	servers, err := h.readServers()
	if err != nil {
		return nil, err
	}
	return removeServer(servers)
}

func (h Host) readServers() (settings, error) {
	path, err := h.serversFile()
	if err != nil {
		return settings{}, fmt.Errorf("find the settings of %s: %w", h.Title, err)
	}
	return readSettings(path)
}

package places

import (
	"errors"
	"os"
)

// SocketDir makes the folder for the sockets and returns it. Whoever can enter
// it can call as the local principal or pose as the console, so it must be a
// real folder that belongs to this user, and is closed to everyone else.
func (h Home) SocketDir() (string, error) {
	dir := h.socketDir()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if !info.IsDir() || !ownedByUser(info) {
		return "", errors.New("the socket folder " + dir + " is a link or belongs to another user; remove it")
	}
	if info.Mode().Perm() != 0o700 {
		err = os.Chmod(dir, 0o700)
	}
	return dir, err
}

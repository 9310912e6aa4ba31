package places

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSocketFolder(t *testing.T) {
	deep := HomeIn(filepath.Join(t.TempDir(), strings.Repeat("d", 120)))
	if len(deep.MCPSocket()) > 100 {
		t.Errorf("%s is too long for a socket", deep.MCPSocket())
	}

	home := HomeIn(t.TempDir())
	t.Cleanup(func() { _ = os.Remove(home.socketDir()) })
	if err := os.Symlink(t.TempDir(), home.socketDir()); err != nil {
		t.Fatal(err)
	}
	if _, err := home.SocketDir(); err == nil {
		t.Error("a link was accepted as the socket folder")
	}
}

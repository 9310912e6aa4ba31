package places

import (
	"errors"
	"os"
	"runtime"
)

// SyncFolder makes a new file's name as durable as its bytes. Windows has no such step.
func SyncFolder(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

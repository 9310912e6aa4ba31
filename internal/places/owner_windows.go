package places

import "os"

// Windows guards a user's profile with access lists, not an owner id.
func ownedByUser(os.FileInfo) bool { return true }

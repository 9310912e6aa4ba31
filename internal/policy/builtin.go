package policy

import "fmt"

// BuiltIns lists the rules that come with gatehouse.
func BuiltIns() Rules { return nil }

func checkOverride(name string) error { return fmt.Errorf("no built-in rule is named %q", name) }

// Package e2e tests the real binary as its users meet it, and needs only Go.
package e2e

// Package clients tests gatehouse with real coding clients and a scripted model.
// Its tests have the build tag e2e; .ci/run installs the clients and runs them.
package clients

// Package bench measures gatehouse through the interfaces that users call, beside
// baselines from the same run. Each benchmark takes a fixed number of samples:
//
//	go test -run '^$' -bench . -benchtime 1x ./internal/e2e/bench
package bench

package pane

import tea "github.com/charmbracelet/bubbletea"

// Loader runs one load at a time, so that results arrive in order and a burst of
// changes costs two loads and not one each.
type Loader[T any] struct {
	running bool
	next    func() (T, error)
}

type loaded[T any] struct {
	loader *Loader[T]
	value  T
	err    error
}

// Load runs f now, or after the load in progress. A later call replaces one that
// has not started.
func (l *Loader[T]) Load(f func() (T, error)) tea.Cmd {
	if l.running {
		l.next = f
		return nil
	}
	l.running = true
	return func() tea.Msg {
		value, err := f()
		return loaded[T]{l, value, err}
	}
}

// Update hands a result of this loader to use, and ignores other messages.
func (l *Loader[T]) Update(msg tea.Msg, use func(T) tea.Cmd) tea.Cmd {
	result, ok := msg.(loaded[T])
	if !ok || result.loader != l {
		return nil
	}
	var cmd tea.Cmd
	if result.err != nil {
		cmd = Send(Failure(result.err))
	} else {
		cmd = use(result.value)
	}
	next := l.next
	if l.running, l.next = false, nil; next == nil {
		return cmd
	}
	return tea.Batch(cmd, l.Load(next))
}

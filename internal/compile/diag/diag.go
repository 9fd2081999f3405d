package diag

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"
)

// A Message is an error or a remark about a place in the source.
type Message struct {
	Pos   token.Position
	Text  string
	Calls []Call // how a kernel reaches Pos, innermost first, if that is in a helper
}

// A Call is one step in a chain of calls.
type Call struct {
	Pos            token.Position
	Callee, Caller string
}

// Format prints m as the Go compiler would, with its file names passed through path.
func (m Message) Format(path func(string) string) string {
	at := func(p token.Position) string {
		if p.Filename == "" {
			return ""
		}
		p.Filename = path(p.Filename)
		return p.String() + ": "
	}
	var b strings.Builder
	b.WriteString(at(m.Pos) + m.Text)
	for _, c := range m.Calls {
		fmt.Fprintf(&b, "\n\t%s%s is called from %s", at(c.Pos), c.Callee, c.Caller)
	}
	return b.String()
}

// A List collects messages.
type List struct {
	Fset     *token.FileSet
	messages []Message
}

// Add records a message.
func (l *List) Add(m Message) { l.messages = append(l.messages, m) }

// Addf records a message about pos.
func (l *List) Addf(pos token.Pos, format string, args ...any) {
	l.Add(Message{Pos: l.Fset.Position(pos), Text: fmt.Sprintf(format, args...)})
}

// Len counts the messages so far, repeated ones included.
func (l *List) Len() int { return len(l.messages) }

// Sorted returns the messages in source order, each once however many kernels, instances and
// targets gave rise to it.
func (l *List) Sorted() []Message {
	order := func(a, b Message) int {
		return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), cmp.Compare(a.Pos.Offset, b.Pos.Offset),
			cmp.Compare(a.Text, b.Text))
	}
	sorted := slices.Clone(l.messages)
	slices.SortStableFunc(sorted, order)
	return slices.CompactFunc(sorted, func(a, b Message) bool { return order(a, b) == 0 })
}

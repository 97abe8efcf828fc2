// Package quietlog makes the log of the two controllers. While an API server is away, client-go
// logs the same error for every request, which buries all else.
package quietlog

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"
)

// An error with the same message is logged at most mostRepeats times in a period.
const (
	mostRepeats = 3
	period      = 30 * time.Second
)

// NewHandler returns a handler that writes text, from the given level up. Unless that is the
// debug level, it leaves out errors that keep coming, and the next that it logs has their count.
func NewHandler(w io.Writer, level slog.Level) slog.Handler {
	text := slog.NewTextHandler(w, &slog.HandlerOptions{Level: level})
	if level < slog.LevelInfo {
		return text
	}
	return handler{text, &counts{byMessage: map[string]count{}}}
}

type handler struct {
	slog.Handler
	counts *counts
}

// counts is shared by the handlers of one log. Messages are constants, so it stays small.
type counts struct {
	mu        sync.Mutex
	byMessage map[string]count
}

type count struct {
	since time.Time
	seen  int
}

// admit reports whether to log a record, and how many like it were left out before.
func (c *counts) admit(r slog.Record) (admitted bool, leftOut int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := c.byMessage[r.Message]
	if r.Time.Sub(n.since) >= period {
		leftOut = max(n.seen-mostRepeats, 0)
		n = count{since: r.Time}
	}
	n.seen++
	c.byMessage[r.Message] = n
	return n.seen <= mostRepeats, leftOut
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level < slog.LevelError {
		return h.Handler.Handle(ctx, r)
	}
	admitted, leftOut := h.counts.admit(r)
	if !admitted {
		return nil
	}
	if leftOut > 0 {
		r = r.Clone()
		r.AddAttrs(slog.Int("repeatsNotLogged", leftOut))
	}
	return h.Handler.Handle(ctx, r)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.counts}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.counts}
}

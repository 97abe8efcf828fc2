package quietlog

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/nodemark/nodemark/internal/testing/check"
)

func TestRepeatedErrorsAreCounted(t *testing.T) {
	for level, want := range map[slog.Level]int{slog.LevelInfo: mostRepeats + 1, slog.LevelDebug: 11} {
		var out strings.Builder
		h, start := NewHandler(&out, level), time.Now()
		for i := range 10 {
			derived := h.WithGroup("request").WithAttrs([]slog.Attr{slog.Int("number", i)})
			check.NoError(t, derived.Handle(t.Context(), slog.NewRecord(start, slog.LevelError, "refused", 0)))
			check.NoError(t, h.Handle(t.Context(), slog.NewRecord(start, slog.LevelInfo, "patched", 0)))
		}
		check.NoError(t, h.Handle(t.Context(), slog.NewRecord(start, slog.LevelError, "other", 0)))
		check.NoError(t, h.Handle(t.Context(), slog.NewRecord(start.Add(period), slog.LevelError, "refused", 0)))
		log := out.String()
		check.Equal(t, []int{strings.Count(log, "refused"), strings.Count(log, "patched"), strings.Count(log, "other")}, []int{want, 10, 1})
		check.Equal(t, strings.Contains(log, "repeatsNotLogged=7"), level == slog.LevelInfo)
	}
}

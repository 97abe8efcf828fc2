package nodecontroller

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// failureLogPeriod is the least time between two lines about failed patches.
const failureLogPeriod = 30 * time.Second

// patchError is a write that the API server refused or never got. One cause hits every Node,
// so the Controller retries it by itself, and controller-runtime does not log each attempt.
type patchError struct{ error }

func (e patchError) Unwrap() error { return e.error }

// isOutage reports whether a patch failed because the API server is away, which says
// nothing about the Node.
func isOutage(err error) bool {
	if !errors.As(err, &patchError{}) {
		return false
	}
	return errors.As(err, new(*url.Error)) || apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err)
}

// retryDelay returns the wait after so many failures in a row.
func retryDelay(failures int) time.Duration {
	// The bound on the shift prevents an overflow.
	return min(firstRetry<<min(failures-1, 16), longestRetry)
}

// failureLog logs one failed patch in a period, and counts the others.
type failureLog struct {
	mu      sync.Mutex
	last    time.Time
	skipped int
}

func (l *failureLog) add(ctx context.Context, now time.Time, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.last) < failureLogPeriod {
		l.skipped++
		log.FromContext(ctx).V(1).Info("Patching the Node failed", "error", err.Error())
		return
	}
	log.FromContext(ctx).Error(err, "Patching the Node failed", "failuresNotLogged", l.skipped)
	l.last, l.skipped = now, 0
}

package lab_test

import (
	"testing"

	"github.com/nodemark/nodemark/internal/e2e/lab"
)

func TestMain(m *testing.M) {
	lab.Main(m)
}

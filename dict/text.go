package dict

import (
	"fmt"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
)

func errNoStoredForm() error {
	return textform.Refuse("dict", "Map", "range over All to save its entries")
}

// MarshalText always fails, with an error that matches [errors.ErrUnsupported]. A
// Map has no stored form, and encoding/json would otherwise write it as {}.
func (mapState[K, V]) MarshalText() ([]byte, error) { return nil, errNoStoredForm() }

// UnmarshalText always fails, as MarshalText does.
func (*Map[K, V]) UnmarshalText([]byte) error { return errNoStoredForm() }

// String returns a summary that shows no keys or values.
func (m mapState[K, V]) String() string { return fmt.Sprintf("dict.Map{%d entries}", m.count) }

// LogValue makes log/slog print the summary.
func (m mapState[K, V]) LogValue() slog.Value { return slog.StringValue(m.String()) }

package skiplist

import (
	"fmt"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
)

func errNoStoredForm(typ string) error {
	return textform.Refuse("skiplist", typ, "range over All to save its entries")
}

// MarshalText always fails, with an error that matches [errors.ErrUnsupported]. A
// Map has no stored form, and encoding/json would otherwise write it as {}.
func (mapState[K, V]) MarshalText() ([]byte, error) { return nil, errNoStoredForm("Map") }

// UnmarshalText always fails, as MarshalText does.
func (*Map[K, V]) UnmarshalText([]byte) error { return errNoStoredForm("Map") }

// String returns a summary that shows no keys or values.
func (m mapState[K, V]) String() string { return fmt.Sprintf("skiplist.Map{%d entries}", m.tree.Len()) }

// LogValue makes log/slog print the summary.
func (m mapState[K, V]) LogValue() slog.Value { return slog.StringValue(m.String()) }

// MarshalText always fails, with an error that matches [errors.ErrUnsupported]. A
// MapFunc has no stored form, and encoding/json would otherwise write it as {}.
func (mapFuncState[K, V]) MarshalText() ([]byte, error) { return nil, errNoStoredForm("MapFunc") }

// UnmarshalText always fails, as MarshalText does.
func (*MapFunc[K, V]) UnmarshalText([]byte) error { return errNoStoredForm("MapFunc") }

// String returns a summary that shows no keys or values.
func (m mapFuncState[K, V]) String() string {
	return fmt.Sprintf("skiplist.MapFunc{%d entries}", m.tree.Len())
}

// LogValue makes log/slog print the summary.
func (m mapFuncState[K, V]) LogValue() slog.Value { return slog.StringValue(m.String()) }

package strmap

import (
	"fmt"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
)

// MarshalText returns the bytes of MarshalBinary in base64, which is how
// encoding/json writes a Map.
func (m mapState) MarshalText() ([]byte, error) { return textform.Marshal(&Map{mapState: m}) }

// UnmarshalText is [Map.UnmarshalBinary] for the result of MarshalText.
func (m *Map) UnmarshalText(text []byte) error { return textform.Unmarshal(m, text, ErrCorrupt) }

// String returns a summary that shows none of the fields.
func (m mapState) String() string {
	return fmt.Sprintf("strmap.Map{%d fields}", (&Map{mapState: m}).Len())
}

// LogValue makes log/slog print the summary.
func (m mapState) LogValue() slog.Value { return slog.StringValue(m.String()) }

package quicklist

import (
	"fmt"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
)

// MarshalText returns the bytes of MarshalBinary in base64, which is how
// encoding/json writes a List.
func (l listState) MarshalText() ([]byte, error) { return textform.Marshal(&List{listState: l}) }

// UnmarshalText is [List.UnmarshalBinary] for the result of MarshalText.
func (l *List) UnmarshalText(text []byte) error { return textform.Unmarshal(l, text, ErrCorrupt) }

// String returns a summary that shows none of the elements.
func (l listState) String() string {
	return fmt.Sprintf("quicklist.List{%d elements}", (&List{listState: l}).Len())
}

// LogValue makes log/slog print the summary.
func (l listState) LogValue() slog.Value { return slog.StringValue(l.String()) }

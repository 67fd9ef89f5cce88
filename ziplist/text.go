package ziplist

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

// String returns a summary that shows none of the entries.
func (l listState) String() string {
	return fmt.Sprintf("ziplist.List{%d entries}", (&List{listState: l}).Len())
}

// LogValue makes log/slog print the summary.
func (l listState) LogValue() slog.Value { return slog.StringValue(l.String()) }

// MarshalText always fails, with an error that matches [errors.ErrUnsupported]: an
// entry is a view of a list, into which nothing could be decoded.
func (Entry) MarshalText() ([]byte, error) {
	return nil, textform.Refuse("ziplist", "list entry", "save its String, or the List")
}

// LogValue makes log/slog print the entry's text.
func (e Entry) LogValue() slog.Value { return slog.StringValue(e.String()) }

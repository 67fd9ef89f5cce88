package strset

import (
	"fmt"
	"log/slog"

	"github.com/marrow/marrow/internal/textform"
)

// MarshalText returns the bytes of MarshalBinary in base64, which is how
// encoding/json writes a Set.
func (s setState) MarshalText() ([]byte, error) { return textform.Marshal(&Set{setState: s}) }

// UnmarshalText is [Set.UnmarshalBinary] for the result of MarshalText.
func (s *Set) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }

// String returns a summary that shows none of the members.
func (s setState) String() string {
	return fmt.Sprintf("strset.Set{%d members}", (&Set{setState: s}).Len())
}

// LogValue makes log/slog print the summary.
func (s setState) LogValue() slog.Value { return slog.StringValue(s.String()) }

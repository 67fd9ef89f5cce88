// Package textform is how a structure appears in encoding/json and the other
// encoders that use MarshalText: a stored type as the base64 of its binary form,
// and any other as an error. Without these methods, a struct that has no exported
// fields is written as {} and its contents are lost.
//
// Encoders, fmt and log/slog are often handed a struct by value, and then see no
// method that has a pointer receiver. But go vet refuses a value receiver on a
// type that must not be copied. So such a type keeps its fields in an embedded
// struct, whose value methods it inherits:
//
//	type Set struct {
//		_ nocopy.Marker
//		setState
//	}
//
//	func (s setState) MarshalText() ([]byte, error) { return textform.Marshal(&Set{setState: s}) }
//	func (s setState) String() string               { return fmt.Sprintf("intset.Set{%d members}", s.n) }
//	func (s setState) LogValue() slog.Value         { return slog.StringValue(s.String()) }
//
//	func (s *Set) UnmarshalText(text []byte) error { return textform.Unmarshal(s, text, ErrCorrupt) }
//
// Those methods only read their copy, so it does no harm.
package textform

import (
	"encoding"
	"encoding/base64"
	"errors"
	"fmt"
)

// Marshal returns the binary form of v in standard base64.
func Marshal(v encoding.BinaryMarshaler) ([]byte, error) {
	data, err := v.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode([]byte{}, data), nil
}

// Unmarshal undoes [Marshal]. Text that is not base64 gives an error that wraps
// corrupt, and leaves v alone.
func Unmarshal(v encoding.BinaryUnmarshaler, text []byte, corrupt error) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return fmt.Errorf("%w: %w", corrupt, err)
	}
	return v.UnmarshalBinary(data)
}

// Refuse returns the error for MarshalText and UnmarshalText of a type that has no
// stored form. It matches [errors.ErrUnsupported]. The remedy says how the
// contents are saved, such as "range over All to save it".
func Refuse(pkg, typ, remedy string) error {
	return fmt.Errorf("%s: %w: a %s has no stored form; %s", pkg, errors.ErrUnsupported, typ, remedy)
}

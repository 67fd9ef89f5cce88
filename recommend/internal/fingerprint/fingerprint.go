// Package fingerprint names a key of any comparable type in a way that is the same in
// every process and on every architecture, without keeping the key.
//
// A fingerprint is the first 16 bytes of the SHA-256 of the key's form, which stored
// files depend on. Each number in a form is 8 bytes, little-endian:
//
//	bool           'b', then 0 or 1
//	integer        'i', or '-' if negative, then the value modulo 2^64
//	float          'f', then its bits as a float64, with -0 as 0
//	complex        'c', then both parts as floats
//	string         's', the length, the bytes
//	array          'a', the length, each element's form
//	struct         'r', the number of fields, each field's name and value but for _
//	interface      'n' if nil; else 'v', the held type's package path, a space and
//	               its name, as one string; then the value
package fingerprint

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"reflect"
)

// Size is the length of a fingerprint.
const Size = 16

// A Print is the fingerprint of a key.
type Print [Size]byte

// Of returns the fingerprint of a key. It is not portable if the key holds a pointer or
// a channel: then it names an address, which another key may have once this one is gone.
func Of[K comparable](key K) (p Print, portable bool) {
	f := form{make([]byte, 0, 64), true}
	f.value(reflect.ValueOf(&key).Elem())
	sum := sha256.Sum256(f.bytes)
	return Print(sum[:Size]), f.portable
}

type form struct {
	bytes    []byte
	portable bool
}

func (f *form) number(tag byte, n uint64) {
	f.bytes = binary.LittleEndian.AppendUint64(append(f.bytes, tag), n)
}

func (f *form) float(x float64) {
	if x == 0 {
		x = 0 // -0 is the same key
	}
	f.number('f', math.Float64bits(x))
}

func (f *form) text(s string) {
	f.number('s', uint64(len(s)))
	f.bytes = append(f.bytes, s...)
}

func (f *form) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		f.number('b', 1)
	case kind == reflect.Bool:
		f.number('b', 0)
	case v.CanInt() && v.Int() < 0:
		f.number('-', uint64(v.Int()))
	case v.CanInt():
		f.number('i', uint64(v.Int()))
	case v.CanUint():
		f.number('i', v.Uint())
	case v.CanFloat():
		f.float(v.Float())
	case v.CanComplex():
		f.bytes = append(f.bytes, 'c')
		f.float(real(v.Complex()))
		f.float(imag(v.Complex()))
	case kind == reflect.String:
		f.text(v.String())
	case kind == reflect.Array:
		f.number('a', uint64(v.Len()))
		for i := range v.Len() {
			f.value(v.Index(i))
		}
	case kind == reflect.Struct:
		f.number('r', uint64(v.NumField()))
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; name != "_" { // which == ignores too
				f.text(name)
				f.value(v.Field(i))
			}
		}
	case kind == reflect.Interface && v.IsNil():
		f.bytes = append(f.bytes, 'n')
	case kind == reflect.Interface:
		f.bytes = append(f.bytes, 'v')
		f.text(v.Elem().Type().PkgPath() + " " + v.Elem().Type().String())
		f.value(v.Elem())
	default:
		f.number('p', uint64(v.Pointer()))
		f.portable = false
	}
}

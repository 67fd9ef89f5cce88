// Package mapkey guards tables against two traps in keys of any comparable type.
package mapkey

import (
	"reflect"
	"strings"
	"unsafe"
)

// IsNaN reports whether key is or holds a floating-point NaN. Such a key equals
// nothing, not even itself, so a table could store it but never find or delete it.
func IsNaN[K comparable](key K) bool {
	same := key
	return key != same
}

// A Cloner copies the strings in a key. A short string that was cut from a long
// one keeps all of that alive, so a table that promises a bound on its memory
// clones each key that it keeps. A Cloner comes from [NewCloner].
type Cloner[K comparable] struct{ layout layout }

// NewCloner returns a Cloner that reaches strings in structs, arrays and
// interfaces. It does not follow pointers, since a pointer's copy must be equal.
func NewCloner[K comparable]() Cloner[K] {
	var c Cloner[K]
	c.layout.add(reflect.TypeFor[K](), 0)
	return c
}

// Clone returns a key that equals key, and shares no string's bytes with it.
func (c *Cloner[K]) Clone(key K) K {
	if len(c.layout.interfaces) > 0 {
		onHeap := key // reflection makes it escape; other keys are spared that
		c.layout.cloneInterfaces(unsafe.Pointer(&onHeap))
		key = onHeap
	}
	c.layout.cloneStrings(unsafe.Pointer(&key))
	return key
}

// A layout says where a type holds strings and interfaces, in bytes from its
// start. They are reached through unsafe pointers because reflection refuses to
// set unexported fields.
type layout struct {
	strings    []uintptr
	interfaces []interfaceField
}

type interfaceField struct {
	offset uintptr
	typ    reflect.Type
}

// add records the parts of a value of the given type that starts at offset.
func (l *layout) add(typ reflect.Type, offset uintptr) {
	switch typ.Kind() {
	case reflect.String:
		l.strings = append(l.strings, offset)
	case reflect.Interface:
		l.interfaces = append(l.interfaces, interfaceField{offset, typ})
	case reflect.Struct:
		for i := range typ.NumField() {
			field := typ.Field(i)
			l.add(field.Type, offset+field.Offset)
		}
	case reflect.Array:
		for i := range uintptr(typ.Len()) {
			l.add(typ.Elem(), offset+i*typ.Elem().Size())
		}
	}
}

func (l *layout) cloneStrings(value unsafe.Pointer) {
	for _, offset := range l.strings {
		s := (*string)(unsafe.Add(value, offset))
		*s = strings.Clone(*s)
	}
}

func (l *layout) cloneInterfaces(value unsafe.Pointer) {
	for _, f := range l.interfaces {
		field := reflect.NewAt(f.typ, unsafe.Add(value, f.offset)).Elem()
		if field.IsNil() {
			continue
		}
		held := reflect.New(field.Elem().Type())
		held.Elem().Set(field.Elem())
		var inner layout
		inner.add(held.Elem().Type(), 0)
		inner.cloneStrings(held.UnsafePointer())
		inner.cloneInterfaces(held.UnsafePointer())
		field.Set(held.Elem())
	}
}

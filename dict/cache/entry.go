package cache

import (
	"reflect"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/marrow/marrow/internal/mapkey"
)

// An entry is the part of a cached value that readers see. They hold no lock, and
// may still be reading an entry after it has left the cache, so entries are never
// reused. The key and the slot do not change, and the rest changes only atomically.
// A value too large for that is replaced together with its entry.
type entry[K comparable, V any] struct {
	deadline  atomicMoment
	refreshAt atomicMoment // only with RefreshAfter
	value     V            // read it with layout.value
	key       K
	uses      atomic.Uint32 // for S3-FIFO: at most maxFIFOUses
	slot      int32         // where its shard keeps the rest
}

// An atomicMoment is a time since the cache's origin.
type atomicMoment struct{ nanoseconds atomic.Int64 }

func (m *atomicMoment) load() time.Duration   { return time.Duration(m.nanoseconds.Load()) }
func (m *atomicMoment) store(t time.Duration) { m.nanoseconds.Store(int64(t)) }
func (m *atomicMoment) compareAndSwap(old, t time.Duration) bool {
	return m.nanoseconds.CompareAndSwap(int64(old), int64(t))
}

// A layout knows the two shortcuts that the types of keys and values allow.
//
// A short string key is kept in the same allocation as its entry. That saves an
// allocation for each new key, and a cache miss for each lookup.
//
// A value of one machine word, such as a pointer or an int, is overwritten in place
// with an atomic store, so that replacing it allocates nothing.
//
// Generic code cannot convert a K to the string that it is, nor a V to the word, so
// both go through unsafe pointers, once reflection has confirmed the kind.
type layout[K comparable, V any] struct {
	cloner     mapkey.Cloner[K]
	stringKeys bool
	values     valueKind
}

type valueKind uint8

const (
	otherValue   valueKind = iota
	numberValue            // one word that is not a pointer
	pointerValue           // one word that the garbage collector must see
)

const wordSize = unsafe.Sizeof(uintptr(0))

func newLayout[K comparable, V any]() layout[K, V] {
	l := layout[K, V]{cloner: mapkey.NewCloner[K](), stringKeys: reflect.TypeFor[K]().Kind() == reflect.String}
	switch typ := reflect.TypeFor[V](); typ.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Chan, reflect.Func:
		l.values = pointerValue
	case reflect.Int, reflect.Int32, reflect.Int64, reflect.Uint, reflect.Uint32, reflect.Uint64, reflect.Float64:
		if typ.Size() == wordSize {
			l.values = numberValue
		}
	}
	return l
}

// The room for a key's bytes, in the two sizes of entry that have any.
const (
	shortKey  = 16
	mediumKey = 48
)

// newEntry returns an entry that has its own copy of key.
func (l *layout[K, V]) newEntry(key K) *entry[K, V] {
	switch {
	case !l.embeds(key):
		return &entry[K, V]{key: l.cloner.Clone(key)}
	case len(*asString(&key)) <= shortKey:
		both := new(struct {
			entry entry[K, V]
			bytes [shortKey]byte
		})
		embedKey(&both.entry.key, both.bytes[:], key)
		return &both.entry
	default:
		both := new(struct {
			entry entry[K, V]
			bytes [mediumKey]byte
		})
		embedKey(&both.entry.key, both.bytes[:], key)
		return &both.entry
	}
}

// successor returns a new entry with the key, the slot and the uses of e.
func (l *layout[K, V]) successor(e *entry[K, V]) *entry[K, V] {
	var next *entry[K, V]
	if l.embeds(e.key) {
		next = l.newEntry(e.key)
	} else {
		next = &entry[K, V]{key: e.key}
	}
	next.slot = e.slot
	next.uses.Store(e.uses.Load())
	return next
}

// key returns the key of e for use outside the cache. An embedded key is copied,
// since whoever kept it would keep the entry's value alive too.
func (l *layout[K, V]) key(e *entry[K, V]) K {
	if l.embeds(e.key) {
		return l.cloner.Clone(e.key)
	}
	return e.key
}

func (l *layout[K, V]) embeds(key K) bool {
	return l.stringKeys && len(*asString(&key)) <= mediumKey
}

// embedKey copies key into bytes, which never change again, and points dst at them.
func embedKey[K comparable](dst *K, bytes []byte, key K) {
	n := copy(bytes, *asString(&key))
	*asString(dst) = unsafe.String(&bytes[0], n)
}

// asString is for a K of the string kind only.
func asString[K comparable](key *K) *string { return (*string)(unsafe.Pointer(key)) }

// value returns the value of e. It needs no lock.
func (l *layout[K, V]) value(e *entry[K, V]) (value V) {
	switch {
	case unsafe.Sizeof(value) != wordSize || l.values == otherValue: // the size is known when compiling
		return e.value
	case l.values == numberValue:
		*(*uintptr)(unsafe.Pointer(&value)) = atomic.LoadUintptr((*uintptr)(unsafe.Pointer(&e.value)))
	default:
		*(*unsafe.Pointer)(unsafe.Pointer(&value)) = atomic.LoadPointer((*unsafe.Pointer)(unsafe.Pointer(&e.value)))
	}
	return value
}

// overwrite stores value in an entry that readers can see, and reports whether
// values of its type allow that.
func (l *layout[K, V]) overwrite(e *entry[K, V], value V) bool {
	switch {
	case unsafe.Sizeof(value) != wordSize || l.values == otherValue:
		return false
	case l.values == numberValue:
		atomic.StoreUintptr((*uintptr)(unsafe.Pointer(&e.value)), *(*uintptr)(unsafe.Pointer(&value)))
	default:
		atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&e.value)), *(*unsafe.Pointer)(unsafe.Pointer(&value)))
	}
	return true
}

package scalable

import (
	"bytes"
	"io"
	"slices"

	"github.com/marrow/marrow/bloom/internal/table"
	"github.com/marrow/marrow/internal/rdb"
	"github.com/marrow/marrow/internal/textform"
)

// The stored form is the DUMP payload of a module's value. Its fields are:
//
//	filter   items, layers, options, expansion
//	layer    capacity, error rate, hashes, bits a key, bits, log2, the bytes, items
const (
	moduleID = 0x3016e5a289bef804 // "MBbloom--", and version 4 in the low ten bits

	// maxFraming bounds what a payload holds besides the layers' bytes, for the
	// filter and for each layer.
	maxFraming = 80
)

// MarshalBinary returns the filter as a payload for RESTORE on a server that has
// RedisBloom. A zero Filter gives [ErrInvalid].
func (f *Filter) MarshalBinary() ([]byte, error) { return f.AppendBinary(nil) }

// AppendBinary appends the bytes of [Filter.MarshalBinary] to dst.
func (f *Filter) AppendBinary(dst []byte) ([]byte, error) {
	buf := bytes.NewBuffer(slices.Grow(dst, f.Size()+maxFraming*(1+len(f.layers))))
	if _, err := f.WriteTo(buf); err != nil {
		return dst, err
	}
	return buf.Bytes(), nil
}

// WriteTo writes the bytes of [Filter.MarshalBinary] to w, without making a copy
// of the filter.
func (f *Filter) WriteTo(w io.Writer) (int64, error) {
	if len(f.layers) == 0 {
		return 0, errZero
	}
	m := rdb.NewModuleWriter(w, moduleID)
	m.Uint(f.items())
	m.Uint(uint64(len(f.layers)))
	m.Uint(f.options)
	m.Uint(f.expansion)
	for _, l := range f.layers {
		m.Uint(l.capacity)
		m.Float64(l.errorRate)
		m.Uint(l.hashes)
		m.Float64(l.bitsPerKey)
		m.Uint(l.bits)
		m.Uint(l.log2)
		m.Bytes(l.data)
		m.Uint(l.items)
	}
	return m.Close()
}

// UnmarshalBinary replaces the filter with a copy of the one in a DUMP payload.
// On [ErrCorrupt], [ErrWrongType], [ErrUnsupported] or [ErrTooLarge] the filter
// is unchanged. A payload that the server compressed may expand 88 times.
func (f *Filter) UnmarshalBinary(data []byte) error {
	return f.decode(data, rdb.ModuleReader.OwnedBytes)
}

// MarshalText returns the bytes of [Filter.MarshalBinary] in base64, which is how
// encoding/json stores the filter.
func (s filterState) MarshalText() ([]byte, error) { return textform.Marshal(&Filter{filterState: s}) }

// UnmarshalText is [Filter.UnmarshalBinary] for the result of MarshalText.
func (f *Filter) UnmarshalText(text []byte) error { return textform.Unmarshal(f, text, ErrCorrupt) }

// ReadFrom is [Filter.UnmarshalBinary] for a stream. It reads one filter and not
// a byte more, so that other data may follow. It takes memory only as the bytes
// arrive, and briefly twice the filter's size.
//
// A stream that ends early gives [ErrCorrupt], which also matches [io.EOF] if it
// held nothing at all. Errors of r are passed on.
func (f *Filter) ReadFrom(r io.Reader) (int64, error) {
	payload, n, err := rdb.ScanModule(r, table.MaxBytes+maxFraming*(1+maxLayers), errs)
	if err != nil {
		return n, err
	}
	return n, f.decode(payload, rdb.ModuleReader.Bytes) // the layers may keep the payload
}

func (f *Filter) decode(payload []byte, readBytes func(rdb.ModuleReader) []byte) error {
	m := rdb.OpenModule(payload, moduleID, errs)
	var loaded Filter
	items := m.Uint()
	layers := m.Uint()
	loaded.options = m.Uint()
	loaded.expansion = m.Uint()
	if err := m.Err(); err != nil {
		return err
	}
	for i := uint64(0); i < layers && i <= maxLayers && m.Err() == nil; i++ {
		var l layer
		l.capacity = m.Uint()
		l.errorRate = m.Float64()
		l.hashes = m.Uint()
		l.bitsPerKey = m.Float64()
		l.bits = m.Uint()
		l.log2 = m.Uint()
		l.data = readBytes(m)
		l.items = m.Uint()
		if uint64(len(l.data)) != l.bits/8 {
			m.Fail(ErrCorrupt, "layer %d has %d bits in %d bytes", i, l.bits, len(l.data))
		}
		loaded.layers = append(loaded.layers, l)
	}
	if err := m.Err(); err != nil {
		return err
	}
	if err := checkLayerCount(layers); err != nil {
		return err
	}
	if err := m.Close(); err != nil {
		return err
	}
	if err := loaded.validate(items); err != nil {
		return err
	}
	for i := range loaded.layers {
		l := &loaded.layers[i]
		table.Advise(l.data)
		l.attach(l.data)
	}
	f.filterState = loaded.filterState
	return nil
}

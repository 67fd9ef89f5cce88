package bloom

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/testkit"
)

const headerSize = 16

func stored(capacity int, rate float64, keys ...string) []byte {
	f := testkit.Must(New(capacity, rate))
	f.AddStringBatch(nil, keys)
	return testkit.Must(f.MarshalBinary())
}

// sealed returns data with the right checksum in its last bytes.
func sealed(data []byte) []byte {
	return envelope.Seal(slices.Clone(data[:max(0, len(data)-crc32.Size)]), 0)
}

func TestStoredGolden(t *testing.T) {
	var keys []string
	for i := range 100 {
		keys = append(keys, strings.Repeat("k", i)+strconv.Itoa(i))
	}
	eachVariant(t, func(t *testing.T, v variant) {
		for name, rate := range map[string]float64{"one-block-a-key.bin": 0.01, "three-blocks-a-key.bin": 1e-9} {
			f, loaded := v.new(100, rate), v.zero()
			f.AddStringBatch(nil, keys)
			err := loaded.UnmarshalBinary(testkit.Golden(t, name, testkit.Must(f.MarshalBinary())))
			if err != nil || slices.Contains(each(keys, loaded.ContainsString), false) {
				t.Errorf("%s lacks a key; error %v", name, err)
			}
		}
	})
}

func TestStoredSmallFilterKeepsItsSize(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		f, loaded := v.new(7, 0.01), v.zero()
		f.AddString("x")
		data := testkit.Must(f.AppendBinary([]byte("before")))
		if err := loaded.UnmarshalBinary(bytes.TrimPrefix(data, []byte("before"))); err != nil {
			t.Fatal(err)
		}
		clear(data) // the filter has its own copy
		if !loaded.ContainsString("x") || loaded.Size() != f.Size() || len(data) != len("before")+f.Size()+20 {
			t.Errorf("loaded %d bytes of %d, from %d", loaded.Size(), f.Size(), len(data))
		}
	})
}

func TestStoredStreamHoldsSeveralFilters(t *testing.T) {
	eachVariant(t, func(t *testing.T, v variant) {
		var stream bytes.Buffer
		var all [][]byte
		for _, capacity := range []int{1, 300_000, 100} { // the second comes in several pieces
			f := v.new(capacity, 0.01)
			f.AddStringBatch(nil, testkit.Keys(1, 1000))
			all = append(all, testkit.Must(f.MarshalBinary()))
			if n, err := f.WriteTo(&stream); err != nil || n != int64(f.Size()+20) {
				t.Fatalf("wrote %d bytes, error %v", n, err)
			}
		}
		r, f := iotest.DataErrReader(iotest.HalfReader(&stream)), v.zero()
		for i, want := range all {
			if n, err := f.ReadFrom(r); err != nil || n != int64(len(want)) || !bytes.Equal(testkit.Must(f.MarshalBinary()), want) {
				t.Fatalf("filter %d: read %d bytes of %d, error %v", i, n, len(want), err)
			}
		}
		if _, err := f.ReadFrom(r); !errors.Is(err, io.EOF) {
			t.Errorf("at the end: error %v", err)
		}
	})
}

func TestStoredDamageIsRefused(t *testing.T) {
	valid := stored(100, 0.01, "y")
	patched := func(at int, b ...byte) []byte { return sealed(slices.Concat(valid[:at], b, valid[at+len(b):])) }
	damaged := [][]byte{patched(0, 'X'), patched(6, 0), patched(6, maxProbes+1), patched(8, 0), patched(8, 200), patched(15, 4)}
	for n := range valid {
		flipped := slices.Clone(valid)
		flipped[n] ^= 1 << (n % 8)
		damaged = append(damaged, valid[:n])
		if n != 4 && n != 5 && n != 11 { // not the version, or 8 GiB more
			damaged = append(damaged, flipped)
		}
	}
	eachVariant(t, func(t *testing.T, v variant) {
		f := v.new(7, 0.01)
		f.AddString("x")
		refuse := func(data []byte, want error) {
			t.Helper()
			_, streamErr := f.ReadFrom(bytes.NewReader(data))
			if err := f.UnmarshalBinary(data); !errors.Is(err, want) || !errors.Is(streamErr, want) || errors.Is(streamErr, io.EOF) != (len(data) == 0) {
				t.Errorf("%.20x, %d bytes: errors %v and %v, want %v", data, len(data), err, streamErr, want)
			}
		}
		for _, data := range damaged {
			refuse(data, ErrCorrupt)
		}
		refuse(patched(4, 2), ErrUnsupported)
		refuse(patched(5, 1), ErrUnsupported)
		if err := f.UnmarshalBinary(append(slices.Clone(valid), 0)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("a byte too many: error %v", err)
		}
		if !bytes.Equal(testkit.Must(f.MarshalBinary()), stored(7, 0.01, "x")) {
			t.Error("the receiver changed")
		}
	})
}

func TestMemoryFollowsTheBytesRead(t *testing.T) {
	const slack = 200 << 10
	valid := stored(3_000_000, 0.01)
	var f Filter
	for _, size := range []int{headerSize, 100, 1 << 20} {
		boast := slices.Clone(valid[:size])
		le.PutUint64(boast[8:], maxBlocks)
		var errs [2]error
		got := testkit.Allocated(func() {
			errs[0] = f.UnmarshalBinary(boast)
			_, errs[1] = f.ReadFrom(bytes.NewReader(boast))
		})
		if got > uint64(size+slack) || !errors.Is(errs[0], ErrCorrupt) || !errors.Is(errs[1], ErrCorrupt) {
			t.Errorf("%d bytes that claim the largest size: allocated %d, errors %v", size, got, errs)
		}
	}
	if got := testkit.Allocated(func() { testkit.Must(f.ReadFrom(bytes.NewReader(valid))) }); got > uint64(len(valid)*3/2+slack) {
		t.Errorf("reading %d bytes allocated %d", len(valid), got)
	}
	for _, w := range []io.WriterTo{&f, variant{concurrent: true}.wrap(&f)} {
		if got := testkit.Allocated(func() { testkit.Must(w.WriteTo(io.Discard)) }); got > slack {
			t.Errorf("writing a %T allocated %d bytes", w, got)
		}
	}
}

// A cappedWriter takes capacity bytes, and then gives err.
type cappedWriter struct {
	capacity int
	err      error
}

func (w *cappedWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.capacity)
	w.capacity -= n
	if n < len(p) {
		return n, w.err
	}
	return n, nil
}

func TestStreamErrorsArePassedOn(t *testing.T) {
	broken, valid := errors.New("broken"), stored(100, 0.01)
	eachVariant(t, func(t *testing.T, v variant) {
		f := v.new(100, 0.01)
		for _, at := range []int{0, 5, headerSize + 5, len(valid) - 1} {
			if n, err := f.WriteTo(&cappedWriter{at, broken}); n != int64(at) || !errors.Is(err, broken) {
				t.Errorf("wrote %d bytes of %d, error %v", n, at, err)
			}
			if _, err := f.WriteTo(&cappedWriter{at, nil}); !errors.Is(err, io.ErrShortWrite) {
				t.Errorf("a short write gave %v", err)
			}
			n, err := f.ReadFrom(io.MultiReader(bytes.NewReader(valid[:at]), iotest.ErrReader(broken)))
			if n != int64(at) || !errors.Is(err, broken) || errors.Is(err, ErrCorrupt) {
				t.Errorf("read %d bytes of %d, error %v", n, at, err)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(stored(1, 0.5))
	f.Add(stored(20, 1e-9, "a", "b"))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, data := range [][]byte{input, sealed(input)} {
			var loaded, streamed Filter
			err := loaded.UnmarshalBinary(data)
			n, streamErr := streamed.ReadFrom(bytes.NewReader(data))
			if (err == nil) != (streamErr == nil && n == int64(len(data))) {
				t.Fatalf("UnmarshalBinary gave %v, and ReadFrom %v after %d bytes", err, streamErr, n)
			}
			if err != nil {
				continue
			}
			for _, f := range []*Filter{&loaded, &streamed} {
				if err := check(f); err != nil || !bytes.Equal(testkit.Must(f.MarshalBinary()), data) {
					t.Fatalf("not stored as it was loaded; error %v", err)
				}
				f.Add(data)
				if !f.Contains(data) {
					t.Fatal("a key is absent after Add")
				}
			}
		}
	})
}

package intset

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func TestStoredBytesMatchRedis(t *testing.T) {
	type record struct {
		Name        string
		Add, Remove []int64
		Bytes       testkit.Blob
	}
	for _, r := range testkit.Records[record](t, "testdata/intset.jsonl") {
		var s, loaded Set
		for _, v := range r.Add {
			s.Add(v)
		}
		for _, v := range r.Remove {
			s.Delete(v)
		}
		data := testkit.Must(s.MarshalBinary())
		if !r.Bytes.Matches(data) {
			t.Errorf("%s: wrote %x, want %x", r.Name, data, r.Bytes.Hex)
		}
		if err := loaded.UnmarshalBinary(data); err != nil || !loaded.Equal(&s) {
			t.Errorf("%s: does not load again: %v", r.Name, err)
		}
	}
}

func TestStoredGolden(t *testing.T) {
	s := Of(-40000, 0, 7, 1<<40)
	var loaded Set
	err := loaded.UnmarshalBinary(testkit.Golden(t, "set.bin", testkit.Must(s.MarshalBinary())))
	if err != nil || !loaded.Equal(s) {
		t.Errorf("loaded %v, error %v", &loaded, err)
	}
}

func TestStoredDamageIsRefused(t *testing.T) {
	damaged := [][]byte{
		testkit.Must(hex.DecodeString("020000000200000002000100")), // 2, 1
		testkit.Must(hex.DecodeString("020000000200000001000100")), // 1, 1
		testkit.Must(hex.DecodeString("08000000ffffffff01000000")), // a count beyond the data
		testkit.Must(hex.DecodeString("0800000000000020")),         // 2^32 bytes, 0 in 32 bits
		testkit.Must(hex.DecodeString("0300000001000000010000")),   // width 3
		testkit.Must(hex.DecodeString("0200000001000000010000")),   // a byte too many
	}
	valid := testkit.Must(Of(1, 2, 1<<20).MarshalBinary())
	for n := range valid {
		damaged = append(damaged, valid[:n])
	}
	for _, data := range damaged {
		s := Of(9)
		if err := s.UnmarshalBinary(data); !errors.Is(err, ErrCorrupt) || !s.Equal(Of(9)) {
			t.Errorf("%x: error %v, set %v", data, err, s)
		}
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	for _, s := range []*Set{Of(), Of(-1, 2), Of(1, 1<<20), Of(-1<<40, 3)} {
		f.Add(testkit.Must(s.MarshalBinary()))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var s Set
		if s.UnmarshalBinary(data) != nil {
			return
		}
		if err := check(&s); err != nil {
			t.Fatal(err)
		}
		if again := testkit.Must(s.MarshalBinary()); !bytes.Equal(again, data) {
			t.Fatalf("stored again as %x", again)
		}
	})
}

func TestMemoryLimit(t *testing.T) {
	const count = 5 << 20
	data := append(make([]byte, 0, headerSize+8*count), 8, 0, 0, 0)
	data = binary.LittleEndian.AppendUint32(data, count)[:cap(data)]
	testkit.LimitMemory(t, 64<<20)
	s := Of(3)
	if err := s.UnmarshalBinary(data); !errors.Is(err, ErrTooLarge) || !s.Equal(Of(3)) {
		t.Errorf("got %v and %v", err, s)
	}
}

package factors

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/marrow/marrow/internal/envelope"
	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend"
	"github.com/marrow/marrow/recommend/internal/linalg"
)

func saved(r io.WriterTo) []byte {
	var out bytes.Buffer
	if n := testkit.Must(r.WriteTo(&out)); n != int64(out.Len()) {
		panic("WriteTo miscounts")
	}
	return out.Bytes()
}

func golden() []byte { return testkit.Must(os.ReadFile("testdata/golden/genres-v1.bin")) }

// resealed returns the data with a right checksum.
func resealed(data []byte) []byte { return envelope.Seal(slices.Clone(data[:max(0, len(data)-4)]), 0) }

// Training rounds differently on each processor, so the file is loaded and saved again.
func TestStoredVectors(t *testing.T) {
	r := testkit.Must(Load(genres(3), bytes.NewReader(golden())))
	testkit.Golden(t, "genres-v1.bin", saved(r))
	same(t, "picks", []recommend.Pick[int]{{Song: 109, Value: 0.636185}, {Song: 104, Value: 0.549267}}, r.Recommend(101, 2, nil))
}

func TestLoadForAModelInAnotherOrder(t *testing.T) {
	m := genres(10)
	r := train(t, m, small)
	other := new(model)
	for _, each := range testkit.Shuffled(slices.Collect(m.All())) {
		rate(other, each.User, each.Score, each.Song)
	}
	stream := bytes.NewBuffer(append(saved(r), "rest"...))
	loaded := testkit.Must(Load(other, stream))
	same(t, "what is left", "rest", stream.String())
	same(t, "Changed", 0, loaded.Changed())
	for _, both := range []*model{m, other} {
		rate(both, 101, recommend.Loved, 150)
	}
	for _, user := range []int{0, 105, 209} {
		same(t, "values", values(r, user), values(loaded, user))
	}
}

func TestLoadForAChangedModel(t *testing.T) {
	m := genres(10)
	r := train(t, m, small)
	rate(m, 0, recommend.Loved, 50)
	rate(m, 0, recommend.Unheard, 50)
	data := saved(r)
	same(t, "changes before saving", 2.0/180, testkit.Must(Load(m, bytes.NewReader(data))).Changed())

	for user := range 10 { // song 0 moves to another genre
		rate(m, user, recommend.Unheard, 0)
	}
	rate(m, 100, recommend.Loved, 0)
	moved := testkit.Must(Load(m, bytes.NewReader(data)))
	same(t, "song 0 is picked in its old genre", false, values(moved, 1)[0] > 0)

	strangers := new(model)
	for each := range genres(5).All() {
		rate(strangers, 1000+each.User, each.Score, 1000+each.Song)
	}
	loaded := testkit.Must(Load(strangers, bytes.NewReader(data)))
	same(t, "changes since", 0.5, loaded.Changed())
	for _, song := range loaded.songs.byID {
		same(t, "the length of a stranger's vector", 0, linalg.Norm(song.Vector))
	}
}

func TestPointersServeAsIDsButAreNotSaved(t *testing.T) {
	var m recommend.Model[*int, int]
	a, b := new(int), new(int)
	for _, each := range []recommend.Rating[*int, int]{{User: a, Song: 1}, {User: b, Song: 1}, {User: b, Song: 2}} {
		testkit.Must(m.Rate(each.User, each.Song, recommend.Loved))
	}
	r := testkit.Must(Train(t.Context(), &m, small))
	same(t, "picks", 1, len(r.Recommend(a, 5, nil)))
	if n, err := r.WriteTo(io.Discard); n != 0 || !errors.Is(err, ErrUnsupported) {
		t.Errorf("WriteTo: %d, %v", n, err)
	}
}

func TestDamageIsRefused(t *testing.T) {
	good := golden()
	const firstUser, record = 73, 16 + 4*32
	with := func(offset int, patch ...byte) []byte {
		data := slices.Clone(good)
		copy(data[offset:], patch)
		return data
	}
	for name, data := range map[string][]byte{
		"empty":        nil,
		"cut":          good[:len(good)-1],
		"flipped":      with(200, ^good[200]),
		"odd width":    resealed(with(5, 31)),
		"no width":     resealed(with(5, 0)),
		"many users":   resealed(with(9, 0, 0, 1, 0)),
		"NaN weight":   resealed(with(33, binary.LittleEndian.AppendUint64(nil, math.Float64bits(math.NaN()))...)),
		"NaN value":    resealed(with(firstUser+16, 0xff, 0xff, 0xff, 0xff)),
		"repeated id":  resealed(with(firstUser+record, good[firstUser:firstUser+16]...)),
		"no listeners": resealed(with(len(good)-8, 0)),
	} {
		var err error
		allocated := testkit.Allocated(func() { _, err = Load(new(model), bytes.NewReader(data)) })
		if !errors.Is(err, ErrCorrupt) || allocated > 1<<20 {
			t.Errorf("%s: error %v after allocating %d bytes", name, err, allocated)
		}
	}
	if _, err := Load(new(model), bytes.NewReader(with(4, 2))); !errors.Is(err, ErrUnsupported) {
		t.Errorf("version 2: %v", err)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(golden())
	f.Add(saved(train(f, new(model), small)))
	m := genres(3)
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Load(m, bytes.NewReader(resealed(data)))
		if err != nil {
			if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrUnsupported) && !errors.Is(err, ErrTooLarge) {
				t.Fatal(err)
			}
			return
		}
		for _, p := range r.Recommend(1, 5, nil) {
			r.Explain(1, p.Song)
			if !(p.Value > 0) {
				t.Fatalf("pick %v", p)
			}
		}
		testkit.Must(Load(m, bytes.NewReader(saved(r))))
	})
}

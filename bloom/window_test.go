package bloom

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/marrow/marrow/internal/isa"
	"github.com/marrow/marrow/internal/testkit"
)

func storedWindow(w *Window) []byte { return testkit.Must(w.MarshalBinary()) }

func TestWindowRefusesBadParameters(t *testing.T) {
	for _, c := range []struct {
		capacity int
		rate     float64
		span     time.Duration
		want     error
	}{
		{0, 0.01, 1, ErrInvalid}, {10, 0, 1, ErrInvalid}, {10, 1, 1, ErrInvalid}, {10, 1.5, 1, ErrInvalid},
		{10, math.NaN(), 1, ErrInvalid}, {10, 0.01, 0, ErrInvalid}, {10, 0.01, -1, ErrInvalid},
		{math.MaxInt, 0.01, 1, ErrTooLarge},
		{int(maxBlocks * 30), 0.01, 1, ErrTooLarge}, // one generation would fit
	} {
		if w, err := NewWindow(c.capacity, c.rate, c.span); w != nil || !errors.Is(err, c.want) {
			t.Errorf("%+v: error %v", c, err)
		}
	}
}

func TestZeroWindow(t *testing.T) {
	w, found := new(Window).Clone(), []bool{true}
	w.Clear()
	w.ContainsStringBatch(found, []string{"x"})
	if _, err := w.MarshalBinary(); w.ContainsString("x") || found[0] || w.Size() != 0 || !errors.Is(err, ErrInvalid) {
		t.Errorf("it is not empty, or storing it gave %v", err)
	}
	mustPanic(t, "Add", func() { w.AddString("x") })
	mustPanic(t, "AddBatch", func() { w.AddStringBatch(nil, []string{"x"}) })
	mustPanic(t, "long added", func() { testkit.Must(NewWindow(1, 0.1, 1)).AddBatch(found, nil) })
	mustPanic(t, "long found", func() { w.ContainsBatch(found, nil) })
}

// A windowModel knows when each key was last added.
type windowModel struct {
	span  time.Duration
	added map[string]time.Time
}

// judge fails unless found is an answer that the window's promise allows.
func (m windowModel) judge(t *rapid.T, key string, found bool) {
	at, known := m.added[key]
	age := time.Since(at)
	mustHave, mayHave := known && age <= m.span, known && age < 2*m.span
	if found && !mayHave || !found && mustHave {
		t.Fatalf("key %s, added %v, %v ago: found %v", key, known, age, found)
	}
}

// The error rate is so low that no false positive occurs.
func TestWindowModel(t *testing.T) {
	someKeys := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 9), strconv.Itoa), 0, 4)
	testkit.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := windowModel{time.Duration(rapid.IntRange(1, 6).Draw(t, "span")), map[string]time.Time{}}
			w := testkit.Must(NewWindow(20, 1e-9, m.span))
			t.Repeat(map[string]func(*rapid.T){
				"wait": func(t *rapid.T) { time.Sleep(time.Duration(rapid.IntRange(1, 3).Draw(t, "ns"))) },
				"idle": func(t *rapid.T) { time.Sleep(time.Duration(rapid.IntRange(4, 20).Draw(t, "ns"))) },
				"add": func(t *rapid.T) {
					keys := someKeys.Draw(t, "keys")
					before, added := each(keys, w.ContainsString), make([]bool, len(keys))
					if rapid.Bool().Draw(t, "batch") {
						w.AddBatch(added, asBytes(keys))
					} else {
						added = each(keys, func(key string) bool { return w.Add([]byte(key)) })
					}
					for i, key := range keys {
						if want := !before[i] && !slices.Contains(keys[:i], key); added[i] != want {
							t.Fatalf("adding key %d of %v gave %v", i, keys, added[i])
						}
						m.added[key] = time.Now()
					}
				},
				"add without results": func(t *rapid.T) {
					keys := someKeys.Draw(t, "keys")
					w.AddStringBatch(nil, keys)
					for _, key := range keys {
						m.added[key] = time.Now()
					}
				},
				"clone": func(*rapid.T) {
					old := w
					w = w.Clone()
					old.Clear()
				},
				"clear": func(*rapid.T) {
					w.Clear()
					clear(m.added)
				},
				"store": func(t *rapid.T) {
					data := storedWindow(w)
					time.Sleep(time.Duration(rapid.IntRange(0, 8).Draw(t, "ns on disk")))
					w = new(Window)
					testkit.Must(w.ReadFrom(bytes.NewReader(data)))
				},
				"": func(t *rapid.T) {
					keys, before := []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}, storedWindow(w)
					found := make([]bool, len(keys))
					w.ContainsBatch(found, asBytes(keys))
					for i, key := range keys {
						m.judge(t, key, found[i])
						m.judge(t, key, w.Contains([]byte(key)))
					}
					if !bytes.Equal(storedWindow(w), before) {
						t.Fatal("a read changed the window")
					}
				},
			})
		})
	})
}

// The batches span several runs, and both generations hold keys.
func TestWindowBatchesAreSingleCalls(t *testing.T) {
	keys := testkit.MixedKeys(1, 900)
	testkit.EachISA(t, func(t *testing.T, _ isa.Set) {
		synctest.Test(t, func(t *testing.T) {
			batched := testkit.Must(NewWindow(len(keys), 0.01, time.Hour))
			batched.AddStringBatch(nil, keys[100:400])
			time.Sleep(time.Hour)
			single, results := batched.Clone(), make([]bool, len(keys))
			batched.AddStringBatch(results[:600], keys[200:800])
			if !slices.Equal(results[:600], each(keys[200:800], single.AddString)) || !bytes.Equal(storedWindow(batched), storedWindow(single)) {
				t.Error("adding differs")
			}
			batched.ContainsStringBatch(results, keys)
			if !slices.Equal(results, each(keys, single.ContainsString)) {
				t.Error("looking up differs")
			}
		})
	})
}

func TestWindowOfTheLongestSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := testkit.Must(NewWindow(10, 0.01, math.MaxInt64))
		w.AddString("x")
		time.Sleep(100 * 365 * 24 * time.Hour)
		if !w.ContainsString("x") || w.AddString("x") {
			t.Error("the key is forgotten")
		}
	})
}

// The rate is highest at the end of a period, when both generations are full.
func TestWindowKeepsItsErrorRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const hourly, rate = 1000, 0.01
		w, strangers := testkit.Must(NewWindow(24*hourly, rate, 24*time.Hour)), testkit.Keys(1000, 100_000)
		found := make([]bool, len(strangers))
		for hour := range 4 * 24 {
			w.AddStringBatch(nil, testkit.Keys(uint64(hour), hourly))
			if hour%24 == 23 && hour > 24 {
				w.ContainsStringBatch(found, strangers)
				hits := len(slices.DeleteFunc(slices.Clone(found), func(present bool) bool { return !present }))
				if got := float64(hits) / float64(len(strangers)); got > rate || got < rate/2 {
					t.Errorf("hour %d: rate %v", hour, got)
				}
			}
			time.Sleep(time.Hour)
		}
	})
}

// sampleWindow has a key in each generation. It takes 90 minutes of fake time.
func sampleWindow() *Window {
	w := testkit.Must(NewWindow(20, 1e-6, time.Hour))
	w.AddString("early")
	time.Sleep(90 * time.Minute)
	w.AddString("late")
	return w
}

func TestStoredWindowGolden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		data := testkit.Golden(t, "window.bin", testkit.Must(sampleWindow().AppendBinary([]byte("x")))[1:])
		for _, want := range [][]bool{{true, true}, {false, true}, {false, false}} {
			var w Window
			err := w.UnmarshalBinary(data)
			if got := each([]string{"early", "late"}, w.ContainsString); err != nil || !slices.Equal(got, want) || len(data) != w.Size()+36 {
				t.Errorf("at %v: found %v, want %v; error %v", time.Now(), got, want, err)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestStoredWindowFromAClockThatIsAhead(t *testing.T) {
	var data []byte
	synctest.Test(t, func(*testing.T) {
		time.Sleep(1000 * time.Hour)
		data = storedWindow(sampleWindow())
	})
	synctest.Test(t, func(t *testing.T) {
		var w Window
		testkit.Must(w.ReadFrom(bytes.NewReader(data)))
		time.Sleep(time.Hour)
		kept := w.ContainsString("late")
		time.Sleep(time.Hour)
		if !kept || w.ContainsString("late") {
			t.Errorf("after one span %v, and after two %v", kept, w.ContainsString("late"))
		}
	})
}

func TestStoredWindowDamageIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := sampleWindow()
		valid := storedWindow(w)
		patched := func(at int, b ...byte) []byte { return sealed(slices.Concat(valid[:at], b, valid[at+len(b):])) }
		damaged := [][]byte{
			stored(10, 0.01), sealed(valid[:20]), patched(6, 0), patched(8, 0), patched(8, 100), patched(11, 0x30),
			patched(16, make([]byte, 8)...), patched(23, 0x80),
		}
		for n := range valid {
			damaged = append(damaged, valid[:n])
			if n >= headerSize {
				damaged = append(damaged, slices.Concat(valid[:n], []byte{valid[n] ^ 1}, valid[n+1:]))
			}
		}
		for _, data := range damaged {
			_, streamErr := w.ReadFrom(bytes.NewReader(data))
			if err := w.UnmarshalBinary(data); !errors.Is(err, ErrCorrupt) || !errors.Is(streamErr, ErrCorrupt) {
				t.Errorf("%.32x, %d bytes: errors %v and %v", data, len(data), err, streamErr)
			}
		}
		if err := w.UnmarshalBinary(patched(4, 2)); !errors.Is(err, ErrUnsupported) || !bytes.Equal(storedWindow(w), valid) {
			t.Errorf("a later version gave %v, or the receiver changed", err)
		}

		stream := bytes.NewReader(slices.Concat(valid, valid))
		for i, want := range []error{nil, nil, io.EOF} {
			if _, err := w.ReadFrom(stream); !errors.Is(err, want) {
				t.Errorf("window %d of a stream: error %v", i, err)
			}
		}
	})
}

func FuzzDecodeWindow(f *testing.F) {
	f.Add(storedWindow(testkit.Must(NewWindow(1, 0.5, time.Hour))))
	f.Add(storedWindow(testkit.Must(NewWindow(20, 1e-9, 1))))
	f.Fuzz(func(t *testing.T, input []byte) {
		synctest.Test(t, func(t *testing.T) {
			for _, data := range [][]byte{input, sealed(input)} {
				var loaded, streamed Window
				err := loaded.UnmarshalBinary(data)
				n, streamErr := streamed.ReadFrom(bytes.NewReader(data))
				if (err == nil) != (streamErr == nil && n == int64(len(data))) {
					t.Fatalf("UnmarshalBinary gave %v, and ReadFrom %v after %d bytes", err, streamErr, n)
				}
				if err != nil {
					continue
				}
				if err := errors.Join(check(loaded.current), check(loaded.previous)); err != nil || !bytes.Equal(storedWindow(&loaded), storedWindow(&streamed)) {
					t.Fatalf("the two decoders differ; error %v", err)
				}
				loaded.Add(data)
				if !loaded.Contains(data) {
					t.Fatal("a key is absent after Add")
				}
			}
		})
	})
}

package cache_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/marrow/marrow/dict/cache"
)

// Reads go through the cache. A write goes to the database, then deletes the entry.
func Example() {
	database := map[int]string{7: "Ann"}
	load := func(_ context.Context, id int) (string, error) {
		fmt.Println("query for", id)
		return database[id], nil
	}
	names, err := cache.New[int, string](cache.Config{Capacity: 10_000, TTL: time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()

	fmt.Println(names.GetOrLoad(ctx, 7, load))
	fmt.Println(names.GetOrLoad(ctx, 7, load))
	database[7] = "Anne"
	names.Delete(7)
	fmt.Println(names.GetOrLoad(ctx, 7, load))
	fmt.Printf("%+v\n", names.Stats())
	// Output:
	// query for 7
	// Ann <nil>
	// Ann <nil>
	// query for 7
	// Anne <nil>
	// {Hits:1 Misses:2 Evictions:0 Expirations:0}
}

// A run of keys that are wanted once flushes an LRU cache, but not the default one.
func ExamplePolicy() {
	for _, config := range []cache.Config{{Capacity: 3, Policy: cache.LRU}, {Capacity: 3}} {
		pages, err := cache.New[string, int](config)
		if err != nil {
			log.Fatal(err)
		}
		for i, path := range []string{"/", "/", "/old/1", "/old/2", "/old/3"} {
			pages.Set(path, i)
		}
		_, kept := pages.Get("/")
		fmt.Println(kept)
	}
	// Output:
	// false
	// true
}

// With a cost, the capacity can be in bytes.
func ExampleNewWith() {
	images, err := cache.NewWith(cache.Config{Capacity: 1 << 20}, cache.Hooks[string, []byte]{
		Cost:    func(name string, data []byte) int { return len(name) + len(data) },
		OnEvict: func(name string, _ []byte) { fmt.Println("evicted", name) },
	})
	if err != nil {
		log.Fatal(err)
	}
	images.Set("a.png", make([]byte, 600<<10))
	images.Set("b.png", make([]byte, 300<<10))
	images.Set("c.png", make([]byte, 300<<10))
	images.Set("huge.png", make([]byte, 2<<20))
	fmt.Println(images)
	// Output:
	// evicted a.png
	// evicted huge.png
	// cache.Cache{2 entries, cost 614410 of 1048576}
}

// Save each entry with its deadline, so that a restart does not prolong its life.
func ExampleCache_TTL() {
	config := cache.Config{Capacity: 1000, TTL: 24 * time.Hour}
	sessions, err := cache.New[string, string](config)
	if err != nil {
		log.Fatal(err)
	}
	sessions.SetWithTTL("4f1c", "Ann", time.Hour)

	type record struct {
		Key, Value string
		Deadline   time.Time
	}
	var records []record
	for key, value := range sessions.All() {
		if ttl, ok := sessions.TTL(key); ok {
			records = append(records, record{key, value, time.Now().Add(ttl)})
		}
	}
	saved, err := json.Marshal(records)
	if err != nil {
		log.Fatal(err)
	}

	// After the restart:
	restored, err := cache.New[string, string](config)
	if err != nil {
		log.Fatal(err)
	}
	if err := json.Unmarshal(saved, &records); err != nil {
		log.Fatal(err)
	}
	for _, r := range records {
		restored.SetWithTTL(r.Key, r.Value, time.Until(r.Deadline)) // stores nothing that has expired
	}
	ttl, _ := restored.TTL("4f1c")
	fmt.Println(ttl.Round(time.Hour))
	// Output: 1h0m0s
}

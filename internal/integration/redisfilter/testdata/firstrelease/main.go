// This program is built inside the first release. It holds one handle, on the
// servers named by its arguments, and answers each line of its input, such as
// "add k 200" for the keys k0 to k199, with the number of true results and the error.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/marrow/marrow/bloom/redisfilter"
	"github.com/marrow/marrow/internal/peers/clients"
)

func main() {
	ctx := context.Background()
	f, err := redisfilter.New(clients.GoRedis(clients.DialGoRedis(os.Args[1:]...)), "f",
		redisfilter.Config{Capacity: 2000, ErrorRate: 1e-9, Shards: 16})
	if err != nil {
		panic(err)
	}
	for {
		var call, prefix string
		var n int
		if _, err := fmt.Scanln(&call, &prefix, &n); err != nil {
			return
		}
		keys, results := make([]string, n), make([]bool, n)
		for i := range keys {
			keys[i] = fmt.Sprint(prefix, i)
		}
		switch call {
		case "create":
			err = f.Create(ctx)
		case "drop":
			err = f.Drop(ctx)
		case "add":
			err = f.AddStringBatch(ctx, results, keys)
		case "contains":
			err = f.ContainsStringBatch(ctx, results, keys)
		case "rebuild":
			err = f.Rebuild(ctx, func(yield func(string, error) bool) {
				for _, key := range keys {
					if !yield(key, nil) {
						return
					}
				}
			})
		}
		count := 0
		for _, result := range results {
			if result {
				count++
			}
		}
		if errors.Is(err, redisfilter.ErrLost) {
			err = errors.New("lost")
		}
		fmt.Println(count, err)
	}
}

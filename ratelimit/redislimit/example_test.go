package redislimit_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/marrow/marrow/ratelimit"
	"github.com/marrow/marrow/ratelimit/redislimit"
)

// do stands for your Redis client. docs/scaling.md has adapters to copy.
var do redislimit.Do

// All instances of a service give each customer 10 calls a second and a million a month.
func Example() {
	ctx := context.Background()
	calls, err := redislimit.New(do, "api",
		ratelimit.TokenBucket(10, time.Second, 20), ratelimit.FixedWindow(1_000_000, 30*24*time.Hour))
	if err != nil {
		log.Fatal(err)
	}
	d, err := calls.Take(ctx, "acme", 1)
	if err != nil {
		log.Fatal(err)
	}
	if !d.Allowed {
		fmt.Println("try again in", d.RetryAfter)
		return
	}
	balances, err := calls.Peek(ctx, "acme")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(balances[1].Remaining, "left this month")
}

// Reserve the most that a call may cost, and settle once its cost is known.
func ExampleLimiter_Adjust() {
	ctx := context.Background()
	tokens, err := redislimit.New(do, "tokens", ratelimit.FixedWindow(10_000, 24*time.Hour))
	if err != nil {
		log.Fatal(err)
	}
	const reserved = 4000
	d, err := tokens.Take(ctx, "acme", reserved)
	if err != nil || !d.Allowed {
		log.Fatal("not now: ", err)
	}
	actual := 1200 // as the call reports it
	if err := tokens.Adjust(ctx, "acme", actual-reserved); err != nil {
		log.Fatal(err)
	}
}

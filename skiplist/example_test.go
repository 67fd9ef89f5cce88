package skiplist_test

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/marrow/marrow/skiplist"
)

// An order book keeps the quantity on offer at each price.
func Example() {
	var asks skiplist.Map[int, int]
	asks.Set(103, 5)
	asks.Set(100, 20)
	asks.Set(108, 7)
	asks.Set(101, 12)

	best, quantity, _ := asks.At(0)
	fmt.Println("best:", quantity, "at", best)
	cheaper, _ := asks.Rank(105)
	fmt.Println("prices under 105:", cheaper)
	for price, quantity := range asks.From(102) {
		fmt.Println(quantity, "at", price)
	}
	// Output:
	// best: 20 at 100
	// prices under 105: 3
	// 5 at 103
	// 7 at 108
}

// Ranks turn a range of keys into a range to delete.
func ExampleMap_DeleteSlice() {
	var events skiplist.Map[int, string]
	for hour := range 24 {
		events.Set(hour, "tick")
	}
	from, _ := events.Rank(9)
	to, _ := events.Rank(17)
	fmt.Println(events.DeleteSlice(from, to), "deleted,", events.Len(), "left")
	// Output: 8 deleted, 16 left
}

// A key of several fields needs a function to order it.
func ExampleNewFunc() {
	type job struct {
		priority int
		name     string
	}
	queue := skiplist.NewFunc[job, struct{}](func(a, b job) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), strings.Compare(a.name, b.name))
	})
	for _, j := range []job{{1, "sweep"}, {5, "page"}, {5, "deploy"}} {
		queue.Set(j, struct{}{})
	}
	for j := range queue.Keys() {
		fmt.Println(j.priority, j.name)
	}
	// Output:
	// 5 deploy
	// 5 page
	// 1 sweep
}

// A standing is a player's place: by score, and then by who reached it first.
type standing struct {
	score   int64
	reached uint64 // a number that rises with each change of any score
}

type leaderboard struct {
	order   *skiplist.MapFunc[standing, string]
	players map[string]standing
	changes uint64
}

func newLeaderboard() *leaderboard {
	order := skiplist.NewFunc[standing, string](func(a, b standing) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.reached, b.reached))
	})
	return &leaderboard{order: order, players: map[string]standing{}}
}

func (b *leaderboard) set(player string, score int64) {
	if old, known := b.players[player]; known {
		if old.score == score {
			return // and keeps the place
		}
		b.order.Delete(old)
	}
	b.changes++
	b.players[player] = standing{score, b.changes}
	b.order.Set(b.players[player], player)
}

// A zset rounds scores beyond 2^53, and breaks ties by name. This leaderboard keeps
// every int64 exact, and the first to reach a score ranks first.
func Example_leaderboard() {
	board := newLeaderboard()
	board.set("zoe", 1<<53)
	board.set("ann", 1<<53)
	board.set("zoe", 1<<53)
	board.set("max", 7)
	board.set("max", 1<<53+1)

	for place, player := range board.order.Slice(0, 10) {
		fmt.Println(player, place.score)
	}
	rank, _ := board.order.Rank(board.players["ann"])
	fmt.Println("ann is number", rank+1)
	// Output:
	// max 9007199254740993
	// zoe 9007199254740992
	// ann 9007199254740992
	// ann is number 3
}

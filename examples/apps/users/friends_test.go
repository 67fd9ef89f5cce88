//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/marrow/marrow/examples/apps/users/internal/friends"
	"github.com/marrow/marrow/internal/testkit"
)

// A graph is the model: four relations between users.
type graph struct{ follows, asks, friends, blocks relation }

type relation map[[2]int64]bool

func (r relation) either(a, b int64) bool { return r[[2]int64{a, b}] || r[[2]int64{b, a}] }

func (r relation) part(a, b int64) {
	delete(r, [2]int64{a, b})
	delete(r, [2]int64{b, a})
}

// apply returns the status that a route must give.
func (g graph) apply(route string, me, other int64) int {
	pair, reverse := [2]int64{me, other}, [2]int64{other, me}
	if g.blocks[reverse] && !g.blocks[pair] && route != "PUT /blocks/%d" {
		return 404
	}
	switch route {
	case "PUT /following/%d", "POST /friend-requests/%d":
		if g.blocks.either(me, other) {
			return 404
		}
		if route == "PUT /following/%d" {
			g.follows[pair] = true
			return 204
		}
		if g.apply("POST /friend-requests/%d/accept", me, other) == 404 {
			g.asks[pair] = true
		}
		return 200
	case "POST /friend-requests/%d/accept":
		if !g.asks[reverse] && !g.friends[pair] {
			return 404
		}
		g.asks.part(me, other)
		g.friends[pair], g.friends[reverse] = true, true
	case "DELETE /following/%d":
		delete(g.follows, pair)
	case "DELETE /friend-requests/%d":
		g.asks.part(me, other)
	case "DELETE /friends/%d":
		g.friends.part(me, other)
	case "PUT /blocks/%d":
		g.blocks[pair] = true
		for _, r := range []relation{g.follows, g.asks, g.friends} {
			r.part(me, other)
		}
	case "DELETE /blocks/%d":
		delete(g.blocks, pair)
	}
	return 204
}

func (g graph) suggestions(me, users int64) []friends.Suggestion {
	all := []friends.Suggestion{}
	for mutual := users; mutual > 0; mutual-- {
		for id := int64(1); id <= users; id++ {
			var shared int64
			for friend := int64(1); friend <= users; friend++ {
				if g.friends.either(me, friend) && g.friends.either(friend, id) {
					shared++
				}
			}
			if shared == mutual && id != me && !g.friends.either(me, id) && !g.blocks.either(me, id) {
				all = append(all, friends.Suggestion{ID: id, Mutual: mutual})
			}
		}
	}
	return all
}

func TestRelationsAgainstAModel(t *testing.T) {
	const users = 4
	where := func(holds func(id int64) bool) []int64 {
		ids := []int64{}
		for id := int64(1); id <= users; id++ {
			if holds(id) {
				ids = append(ids, id)
			}
		}
		return ids
	}
	routes := []string{
		"PUT /following/%d", "PUT /following/%d", "DELETE /following/%d",
		"POST /friend-requests/%d", "POST /friend-requests/%d", "POST /friend-requests/%d",
		"POST /friend-requests/%d/accept", "POST /friend-requests/%d/accept", "DELETE /friend-requests/%d",
		"DELETE /friends/%d", "PUT /blocks/%d", "DELETE /blocks/%d", "DELETE /blocks/%d", "DELETE /blocks/%d",
	}
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		var clients []client
		for i := range users {
			clients = append(clients, a.join(f("u%d", i)))
			clients[i].want(201, "POST /posts", f(`{"text":"%d"}`, i+1))
		}
		g, random := graph{relation{}, relation{}, relation{}, relation{}}, testkit.Rand(1)
		for range testkit.Size(200, 60) {
			order, route := random.Perm(users), routes[random.IntN(len(routes))]
			actor, other := clients[order[0]], clients[order[1]].id
			actor.want(g.apply(route, actor.id, other), f(route, other))

			c, peer := clients[order[random.IntN(2)]].at(b), clients[order[2]].id
			to := func(r relation, id int64) bool { return r[[2]int64{c.id, id}] }
			from := func(r relation, id int64) bool { return r[[2]int64{id, c.id}] }
			lists := map[string]func(int64) bool{
				f("GET /users/%d/following", c.id):       func(id int64) bool { return to(g.follows, id) },
				f("GET /users/%d/followers", c.id):       func(id int64) bool { return from(g.follows, id) },
				f("GET /users/%d/friends", c.id):         func(id int64) bool { return to(g.friends, id) },
				f("GET /users/%d/mutual/%d", c.id, peer): func(id int64) bool { return to(g.friends, id) && g.friends.either(peer, id) },
				"GET /friend-requests":                   func(id int64) bool { return from(g.asks, id) },
				"GET /blocks":                            func(id int64) bool { return to(g.blocks, id) },
			}
			if g.blocks.either(c.id, peer) {
				mutual := f("GET /users/%d/mutual/%d", c.id, peer)
				c.want(404, mutual)
				delete(lists, mutual)
			}
			for list, holds := range lists {
				same(t, list+" after "+f(route, other), c.ids(list, 2), where(holds))
			}
			authors := where(func(id int64) bool { return to(g.follows, id) || to(g.friends, id) })
			slices.Reverse(authors)
			same(t, "the feed", c.posts("GET /feed", 2), strings.NewReplacer("[", "", "]", "", " ", "").Replace(f("%d", authors)))
			for _, c := range clients {
				same(t, f("suggestions for %d", c.id), c.at(b).suggestions(1), g.suggestions(c.id, users))
			}
		}
	})
}

func TestCursorOutlivesChanges(t *testing.T) {
	everywhere(t, func(_ *testing.T, s *site) {
		a := s.start()
		star := a.join("star")
		var fans []client
		for i := range 5 {
			fans = append(fans, a.join(f("fan%d", i)))
			fans[i].want(204, "PUT /following/1")
		}
		star.sees("GET /users/1/followers?limit=2", `{"ids":[2,3],"next":"4"}`)
		fans[0].want(204, "DELETE /following/1")
		fans[2].want(204, "DELETE /following/1")
		star.sees("GET /users/1/followers?limit=2&cursor=4", `{"ids":[5,6]}`)
	})
}

func TestCrossedRequestsMakeOneFriendship(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		ada, bob := a.join("ada"), b.join("bob")
		wantOneFriendship := func() {
			t.Helper()
			same(t, "a further request", ada.want(200, "POST /friend-requests/2").body, `{"status":"friends"}`)
			ada.sees("GET /users/2/friends", `{"ids":[1],"total":1}`)
			bob.sees("GET /users/1/friends", `{"ids":[2],"total":1}`)
			same(t, "rows", []int{a.count("friendships"), a.count("friend_requests")}, []int{2, 0})
			bob.want(204, "DELETE /friends/1")
		}
		for range 15 {
			same(t, "crossed requests", together(2, func(i int) response {
				return []client{ada, bob}[i].send(f("POST /friend-requests/%d", 2-i))
			}), []int{200, 200})
			wantOneFriendship()

			same(t, "a request", ada.want(200, "POST /friend-requests/2").body, `{"status":"requested"}`)
			ada.want(404, "POST /friend-requests/2/accept")
			same(t, "accepting twice", together(2, func(i int) response {
				return bob.at([]*instance{a, b}[i]).send("POST /friend-requests/1/accept")
			}), []int{204, 204})
			wantOneFriendship()
		}
	})
}

func TestBlockWinsARace(t *testing.T) {
	everywhere(t, func(t *testing.T, s *site) {
		a, b := s.pair()
		ada, bob := a.join("ada"), b.join("bob")
		for range 15 {
			ada.want(200, "POST /friend-requests/2")
			statuses := together(3, func(i int) response {
				return []client{bob, bob, ada}[i].send([]string{"POST /friend-requests/1/accept", "PUT /following/1", "PUT /blocks/2"}[i])
			})
			if statuses[2] >= 500 || a.count("friendships")+a.count("follows") > 0 {
				t.Fatalf("statuses %v, %d friendships, %d follows", statuses, a.count("friendships"), a.count("follows"))
			}
			ada.want(204, "DELETE /blocks/2")
		}
	})
}

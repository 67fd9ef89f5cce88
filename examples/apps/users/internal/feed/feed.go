// Package feed keeps the home timelines: for each reader, the posts of their
// friends and of those whom they follow.
//
// Most authors' posts are pushed: the table feed gets a row for each reader,
// keyed by reader, time and post, so that a page is one range of the key. That
// would be a million rows for a post to a million followers. So an author with
// many readers, or with many posts to copy for each new one, is pulled instead:
// nothing is written, and a page merges the newest posts of each pulled author
// whom the reader follows. An author who is pulled once stays so.
//
// Every function that writes needs its authors locked.
package feed

import "github.com/marrow/marrow/examples/apps/users/internal/store"

// An author is pulled beyond either of these. Migration 2 has them too.
const (
	MaxPushedReaders = 1000
	MaxPushedPosts   = 5000
)

// Page is a query for the ids of reader $1's newest $5 posts from time $2 on that
// sort before time $3 and id $4. It may return more, and some twice.
const Page = `
	SELECT post_id FROM (
		SELECT post_id FROM feed WHERE reader = $1 AND created >= $2 AND (created, post_id) < ($3, $4)
		ORDER BY created DESC, post_id DESC LIMIT $5
	) AS pushed
	UNION ALL
	SELECT pulled.id FROM pulled_authors AS author CROSS JOIN posts AS pulled
	WHERE author.id IN (SELECT followed FROM follows WHERE follower = $1 UNION ALL SELECT friend_id FROM friendships WHERE user_id = $1)
	AND pulled.id = ANY(ARRAY(
		SELECT id FROM posts WHERE owner = author.id AND created >= $2 AND (created, id) < ($3, $4)
		ORDER BY created DESC, id DESC LIMIT $5
	))`

// isPushed reports whether an author's posts are pushed, and ends that if they
// have outgrown it. The rows that they have stay, and do no harm.
func isPushed(t *store.Tx, author int64) bool {
	if t.Exists(`SELECT 1 FROM pulled_authors WHERE id = $1`, author) {
		return false
	}
	outgrown := t.Exists(`SELECT 1 FROM posts WHERE owner = $1 LIMIT 1 OFFSET $2`, author, MaxPushedPosts) ||
		t.Exists(`SELECT 1 FROM follows WHERE followed = $1 UNION ALL SELECT 1 FROM friendships WHERE user_id = $1 LIMIT 1 OFFSET $2`,
			author, MaxPushedReaders)
	if outgrown {
		t.Exec(`INSERT INTO pulled_authors VALUES ($1)`, author)
	}
	return !outgrown
}

// Deliver puts a new post in its readers' feeds.
func Deliver(t *store.Tx, author, post int64) {
	if isPushed(t, author) {
		t.Exec(`INSERT INTO feed
			SELECT follower, created, id FROM posts JOIN follows ON followed = owner WHERE id = $1
			UNION
			SELECT friend_id, created, id FROM posts JOIN friendships ON user_id = owner WHERE id = $1`, post)
	}
}

// Subscribe puts an author's posts so far in the feed of a new follower or friend.
func Subscribe(t *store.Tx, reader, author int64) {
	if isPushed(t, author) {
		t.Exec(`INSERT INTO feed SELECT $1, created, id FROM posts WHERE owner = $2 ON CONFLICT DO NOTHING`, reader, author)
	}
}

// SubscribeFriends is Subscribe for all the friends of each author.
func SubscribeFriends(t *store.Tx, authors []int64) {
	for _, author := range store.Values[int64](t, `SELECT DISTINCT owner FROM posts WHERE owner = ANY($1)`, authors) {
		if isPushed(t, author) {
			t.Exec(`INSERT INTO feed SELECT friend_id, created, id FROM posts JOIN friendships ON user_id = owner
				WHERE owner = $1 ON CONFLICT DO NOTHING`, author)
		}
	}
}

// Unsubscribe takes an author's posts out of a feed, unless its reader is still a
// follower or a friend.
func Unsubscribe(t *store.Tx, reader, author int64) {
	if t.Exists(`SELECT 1 FROM follows WHERE follower = $1 AND followed = $2
		UNION ALL SELECT 1 FROM friendships WHERE user_id = $1 AND friend_id = $2`, reader, author) {
		return
	}
	t.Exec(`DELETE FROM feed WHERE (reader, created, post_id) IN (SELECT CAST($1 AS BIGINT), created, id FROM posts WHERE owner = $2)`, reader, author)
}

// Forget empties the feed of a user who is being deleted. The rows of their own
// posts go with those.
func Forget(t *store.Tx, user int64) { t.Exec(`DELETE FROM feed WHERE reader = $1`, user) }

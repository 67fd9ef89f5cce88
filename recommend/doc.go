// Package recommend finds similar users and similar songs by the Euclidean
// distance between their scores, and recommends songs from what they show.
//
// A user is a vector with one [Score] for each song, 0 where unheard, and a song
// is a vector with one score for each user:
//
//	         song A  song B  song C
//	user 1      5       3       .      a row is a user's vector,
//	user 2      4       .      -1      a column is a song's
//
// The model keeps each row and each column as a sorted list of its scores, at
// four bytes a score. One pass over the lists that cross a vector finds all its
// neighbours: those that share a song or a listener with it. There is no table
// of all pairs. At equal distance or value, whoever was seen first comes first.
//
// # Distance
//
// [Plain] is the distance d between whole vectors of scores. It grows with the
// number of scores, so it favours quiet users and obscure songs. [Normalized],
// the default, first scales each vector to length 1, which puts d between 0 and
// 2. Before that it multiplies a user's score for a song by ln((N+1)/df), where
// df of all N users have scored that song: sharing a rare song says more than
// sharing a hit.
//
// # Recommendations
//
// The user's nearest users vote for the songs that they scored, and each song
// that the user scored votes for its nearest songs. A vote is a weight times the
// score, so a skip votes against. The weight is 1/(1+d), except that under
// Normalized a user weighs s², where s = max(0, 1-d²/2). [Both] divides each kind
// of vote by its largest total and adds the two.
//
// Only vectors that point the same way, with a positive dot product, count as near
// in a vote: a song that the fans of another all skip gets nothing from it. A song
// is recommended only if its total is above 0, the user has not scored it, and
// somebody has liked it, with a score above 0.
//
// # Very large accounts
//
// Of a user's songs, the 2,000 highest scored and the first 2,000 skipped vote.
//
// A user with more than 3,000 scores, and more than about 20 times as many as is
// typical in the model, is an outlier, such as a bot or a shop's radio. An outlier
// gets recommendations, but casts no vote for others and brings no two songs nearer
// in a vote, and so cannot slow the others down. The Distance and Similar methods
// count every score, so a search from one of an outlier's songs reads all the others.
//
// # What is cached
//
// A user's own scores always count at once, and distances and SimilarSongs are
// always exact. So is everything else in a model of up to 10,000 ratings. A
// larger one keeps two things that are costly to work out: the weights of rare
// songs, and the neighbours of songs with many listeners. Each is worked out
// again by the first call that needs it after 1% of all ratings have changed, or
// 1% of that song's. [Model.Refresh] does that work ahead of time. A link between
// two songs ends as soon as the scores that made it are removed.
//
// A Model is safe for concurrent use. A long recommendation lets writers in about
// every millisecond, and may count some of what they write.
//
// Package [github.com/marrow/marrow/recommend/factors] ranks better, at the
// price of a training step.
//
// # Implementation
//
// vote.go counts the votes. Under internal/, matrix holds the scores, nearest
// searches them, rank picks the best, and store has the ids and the lock.
package recommend

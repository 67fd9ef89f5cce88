-- {highest_user_id} is the highest id that a user ever had, or 0.

ALTER TABLE users ADD COLUMN findable_by_email BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE users ADD COLUMN findable_by_phone BOOLEAN NOT NULL DEFAULT FALSE;

-- NULL for an imported user. The program corrects the names that are not ASCII.
ALTER TABLE users ADD COLUMN username_skeleton TEXT;
UPDATE users SET username_skeleton = username_fold WHERE password_hash <> '';
CREATE UNIQUE INDEX users_by_username_skeleton ON users (username_skeleton) WHERE username_skeleton IS NOT NULL;

-- The devices and addresses from which a user has logged in.
CREATE TABLE known_clients (
    user_id    BIGINT NOT NULL REFERENCES users ON DELETE CASCADE,
    kind       TEXT NOT NULL, -- 'device' or 'address'
    hash       TEXT NOT NULL,
    last_login BIGINT NOT NULL,
    PRIMARY KEY (user_id, kind, hash)
) {clustered};
CREATE INDEX known_clients_by_last_login ON known_clients (last_login);

CREATE TABLE deleted_users (id BIGINT PRIMARY KEY) {clustered};

CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO counters VALUES
    -- The serial number of the last sweep that deleted from stale_keys.
    ('sweep', 0),
    -- Up to this id, deleted_users may lack a user: version 1 kept no record.
    ('unrecorded', {highest_user_id}),
    -- Not 0 while a SQLite file may hold the bytes of a deleted user.
    ('unerased', {highest_user_id});

-- Authors whose posts are merged into feeds as those are read.
CREATE TABLE pulled_authors (
    id BIGINT PRIMARY KEY REFERENCES users ON DELETE CASCADE
) {clustered};
INSERT INTO pulled_authors
SELECT owner FROM posts GROUP BY owner
HAVING count(*) > 5000 OR 1000 <
    (SELECT count(*) FROM follows WHERE followed = owner) + (SELECT count(*) FROM friendships WHERE user_id = owner);

-- The posts of all other authors, a row for each reader. A foreign key on reader
-- would have each post wait for the locks of all its readers.
CREATE TABLE feed (
    reader  BIGINT NOT NULL,
    created BIGINT NOT NULL,
    post_id BIGINT NOT NULL REFERENCES posts ON DELETE CASCADE,
    PRIMARY KEY (reader, created, post_id)
) {clustered};
INSERT INTO feed
SELECT follower, created, id FROM posts JOIN follows ON followed = owner
WHERE NOT EXISTS (SELECT 1 FROM pulled_authors WHERE pulled_authors.id = owner)
UNION
SELECT friend_id, created, id FROM posts JOIN friendships ON user_id = owner
WHERE NOT EXISTS (SELECT 1 FROM pulled_authors WHERE pulled_authors.id = owner);
CREATE INDEX feed_by_post ON feed (post_id, reader);

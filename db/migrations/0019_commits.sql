-- Git's commits, for all suites together. db/commits/teaching.h says how they are numbered.

-- A stretch of first parents. Lines let a query jump from fork to fork instead of walking commits.
CREATE TABLE commit_line (
    id          bigint PRIMARY KEY, -- That of its oldest commit.
    graph       bigint NOT NULL,    -- Shared by all lines that known commits connect, through any parent.
    parent_line bigint NOT NULL,    -- 0 if the oldest commit's first parent is unknown, or if it has none.
    depth       integer NOT NULL    -- That of its oldest commit.
);
CREATE INDEX ON commit_line (graph, id);

CREATE TABLE git_commit (
    id      bigint PRIMARY KEY,               -- Larger than its ancestors'. It changes when a gap is filled.
    line    bigint NOT NULL,
    depth   integer NOT NULL,                 -- How many first parents are known below it.
    time    timestamptz,                      -- The committer's. NULL if it has none that makes sense.
    hash    text COLLATE "C" NOT NULL UNIQUE, -- In lower case.
    parents text[] COLLATE "C" NOT NULL,
    subject text NOT NULL,
    UNIQUE (line, depth)
);

-- The parents that are not known themselves, as at the edge of a shallow clone.
CREATE TABLE commit_gap (
    hash  text COLLATE "C" NOT NULL,
    child bigint NOT NULL,
    PRIMARY KEY (hash, child)
);

CREATE VIEW commits AS
SELECT hash, parents[1] AS parent, parents, time, subject, graph, git_commit.id AS position
FROM git_commit
JOIN commit_line ON commit_line.id = line;

-- Pre-releases, the names that `git describe` gives and dirty hashes used to sort by their digits alone.
INSERT INTO job (kind, payload, label, housekeeping, tries, due_at)
SELECT 'reorder', '{}', 'the order of the histories', true, 14, now()
WHERE EXISTS (SELECT FROM run_order WHERE name ~* '[0-9].*(init|dev|snapshot|alpha|beta|pre|rc|-g)|-dirty$');

/** The board's tables. Times are RFC 3339 in UTC, so they compare as text. */
export const BOARD_TABLES = [
  `CREATE TABLE board_workspaces (root TEXT PRIMARY KEY) STRICT;

  CREATE TABLE board_plans (
    planId TEXT PRIMARY KEY, root TEXT NOT NULL,
    file TEXT NOT NULL, stamp TEXT NOT NULL, identity TEXT, hash TEXT, declared TEXT NOT NULL DEFAULT '{}',
    problem TEXT, missingSince TEXT,
    topic TEXT NOT NULL, complexity TEXT NOT NULL DEFAULT 'Unknown', tags TEXT NOT NULL DEFAULT '',
    project TEXT NOT NULL DEFAULT '',
    kanbanColumn TEXT NOT NULL DEFAULT 'CREATED', position INTEGER NOT NULL, starred INTEGER NOT NULL DEFAULT 0,
    closedAt TEXT, archived INTEGER NOT NULL DEFAULT 0,
    isFeature INTEGER NOT NULL DEFAULT 0, featureId TEXT, ordinal INTEGER, worktreeId TEXT,
    seatAddress TEXT, seatName TEXT, seatProvider TEXT, role TEXT, dispatcher TEXT, dispatchedAt TEXT,
    reportDue INTEGER NOT NULL DEFAULT 0, completedAt TEXT, outcome TEXT, note TEXT, checkpoint TEXT,
    analysisFiles TEXT, analysisHash TEXT, mapFingerprint TEXT,
    updatedAt TEXT NOT NULL
  ) STRICT;
  CREATE INDEX board_plans_by_position ON board_plans (position);
  CREATE INDEX board_plans_by_feature ON board_plans (featureId) WHERE featureId IS NOT NULL;
  CREATE INDEX board_plans_by_seat ON board_plans (seatAddress) WHERE seatAddress IS NOT NULL;

  CREATE TABLE board_dependencies (
    planId TEXT NOT NULL REFERENCES board_plans ON DELETE CASCADE,
    dependsOn TEXT NOT NULL REFERENCES board_plans ON DELETE CASCADE,
    PRIMARY KEY (planId, dependsOn)
  ) STRICT;
  CREATE INDEX board_dependencies_by_target ON board_dependencies (dependsOn);

  CREATE TABLE board_worktrees (
    id TEXT PRIMARY KEY, root TEXT NOT NULL, path TEXT NOT NULL, branch TEXT NOT NULL, baseBranch TEXT NOT NULL,
    planId TEXT NOT NULL, tier TEXT NOT NULL, status TEXT NOT NULL
  ) STRICT;

  CREATE TABLE board_seats (
    address TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, role TEXT, team TEXT, root TEXT NOT NULL
  ) STRICT;

  CREATE TABLE board_reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, kind TEXT NOT NULL, detail TEXT NOT NULL,
    root TEXT NOT NULL, planId TEXT NOT NULL, topic TEXT NOT NULL, seat TEXT NOT NULL, provider TEXT
  ) STRICT;

  CREATE TABLE board_missions (root TEXT PRIMARY KEY, state TEXT NOT NULL, address TEXT) STRICT`,
];

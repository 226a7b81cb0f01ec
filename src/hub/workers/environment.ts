/** The environment that a worker runs in, and where its program is. */
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import { expandHome, homeOf } from '../../protocol/paths.ts';
import { HOME_BIN_FOLDERS } from '../../seams/agents/install-locations.ts';
import { attempt } from '../../seams/process/files.ts';
import { type Environment, readEnvironment } from '../../seams/process/proc.ts';
import type { Caller } from '../caller.ts';
import { isInScope } from '../lineage.ts';

/** What tells a program that it runs inside one agent's session, terminal pane, git hook or service. */
const MARKERS = [
  /^(CLAUDECODE|CLAUDE_(PID|PROJECT_DIR|ENV_FILE|JOB_DIR|BG_\w+))$/,
  /^CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|CHILD_\w+|LAUNCHED_BY_\w+|PERSONS_\w+|SESSION_\w+|MESSAGING_\w+)$/,
  /^CODEX_(CI|THREAD_ID|SESSION_ID|SANDBOX\w*|INTERNAL_\w+)$/,
  /^(AGENT|AI_AGENT|OPENCODE|OPENCODE_(PID|CLIENT|CALLER|RUN_ID|PROCESS_ROLE)|BUN_BE_BUN)$/,
  /^(PI_CODING_AGENT|PI_SESSION_\w+|GEMINI_CLI|GEMINI_CLI_(NO_RELAUNCH|IDE_\w+)|NODE_CHANNEL_\w+)$/,
  /^(TMUX|TMUX_PANE|STY|WINDOWID|KITTY_(WINDOW_ID|PID|LISTEN_ON)|WEZTERM_PANE|ZELLIJ(_PANE_ID|_SESSION_NAME)?|HERDR_\w+)$/,
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/,
  /^(INVOCATION_ID|JOURNAL_STREAM|NOTIFY_SOCKET|LISTEN_\w+|OLDPWD|)$/,
];

export function withoutMarkers(environment: Environment): Environment {
  return Object.fromEntries(
    Object.entries(environment).filter(([name]) => !MARKERS.some((marker) => marker.test(name))),
  );
}

/**
 * A session's is the one that the user started it with, and a person's is their shell's. Whatever else asks could
 * have made up its own, with a config folder that allows everything, so it gets the hub's.
 */
export function environmentOf({ kind, pid }: Caller): Environment {
  const own = pid !== undefined && (kind === 'session' || kind === 'person') ? readEnvironment(pid) : undefined;
  return {
    ...withoutMarkers(own?.PATH && isInScope(own) ? own : process.env),
    // With this it finds the hub and its daemon.
    XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR,
  };
}

/** Adds the usual install folders after its own, and the hub's Node for an agent that is a script. */
export function withInstallFolders(environment: Environment): Environment {
  const usual = [...HOME_BIN_FOLDERS, '.opencode/bin'].map((folder) => join(homeOf(environment), folder));
  const folders = [...(environment.PATH ?? '').split(delimiter), ...usual, dirname(process.execPath)];
  return { ...environment, PATH: [...new Set(folders.filter(isAbsolute))].join(delimiter) };
}

/** Never relative to the worker's folder, whose files the asker may have written. */
export function findProgram(command: string, environment: Environment): string | undefined {
  const name = expandHome(command, environment);
  const paths = name.includes('/') ? [name] : (environment.PATH ?? '').split(delimiter).map((bin) => join(bin, name));
  return paths.filter(isAbsolute).find((path) =>
    attempt(() => {
      accessSync(path, constants.X_OK);
      return statSync(path).isFile();
    }),
  );
}

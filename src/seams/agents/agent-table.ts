/** Agent CLIs that are found and listed, with no status. Entries in config.json have the same shape. */
import type { AgentEntry, Config } from '../../protocol/config.ts';
import type { Agent } from './agent.ts';
import { words } from './arguments.ts';

type TableEntry = AgentEntry & Partial<Pick<Agent, 'title' | 'installPaths'>>;

const list = (text: string) => [...words(text)];
const ALWAYS_IGNORED = list('-h --help --version');

const BUILT_IN: Readonly<Record<string, TableEntry>> = {
  aider: {
    title: 'Aider',
    commands: ['aider'],
    headless: list('-m --msg --message -f --message-file'),
    ignore: list('--list-models --models --gui --browser --apply --commit --exit --upgrade --update'),
  },
  // By path alone, because a text editor is called amp too.
  amp: {
    title: 'Amp',
    paths: ['@ampcode/cli/bin/amp*', '@ampcode/cli-*/amp', '@sourcegraph/amp/dist/main.js', '.amp/bin/amp'],
    installPaths: ['.amp/bin/amp'],
    headless: list('-x --execute'),
    ignore: list('login logout mcp permissions tools update usage -V'),
  },
  copilot: {
    title: 'GitHub Copilot CLI',
    commands: ['copilot'],
    headless: list('-p --prompt'),
    ignore: [
      ...list(`app login help init config update version workflow sessions memories plugin mcp skill instruction lsp
        sandbox completion --acp --binary-version --server --headless -v`),
      // AWS Copilot has the same name, and always takes a subcommand.
      ...list('deploy docs env job pipeline run secret storage svc task'),
    ],
  },
  // It is typed as `agent`, a name that says nothing, and runs on a Node of its own.
  cursor: {
    title: 'Cursor CLI',
    commands: ['cursor-agent'],
    paths: ['cursor-agent/versions/*/index.js'],
    headless: list('-p --print'),
    ignore: list('about acp create-chat login logout mcp models status update upgrade whoami worker worker-server -v'),
  },
  droid: {
    title: 'Factory Droid',
    commands: ['droid'],
    headless: ['exec'],
    ignore: list('computer daemon doctor find help mcp plugin search update --input-format -v'),
  },
  qwen: {
    title: 'Qwen Code',
    commands: ['qwen'],
    headless: list('-p --prompt'),
    ignore: list('auth channel extensions hooks mcp review --acp -l --list-extensions -v'),
    // It runs itself again as a child, long after the first process has got its row.
    ignore_env: ['QWEN_CODE_NO_RELAUNCH'],
  },
};

/** Whole names at the end of a path, where `*` stands for any part of one name. */
function pathPattern(paths: readonly string[]): RegExp | undefined {
  const patterns = paths.map((path) => path.replace(/[$()+.?[\\\]^{|}]/g, '\\$&').replace(/\*+/g, '[^/]*'));
  return paths.length > 0 ? new RegExp(`(^|/)(${patterns.join('|')})$`) : undefined;
}

/** A flag counts anywhere, and a subcommand only first: later it may be a flag's value or a prompt. */
function usesAny(args: readonly string[], marks: readonly string[]): boolean {
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  return options.some((word, index) =>
    word.startsWith('-') ? marks.includes(word.split('=', 1)[0] ?? '') : index === 0 && marks.includes(word),
  );
}

function agentFrom(name: string, entry: TableEntry): Agent {
  const { title = name, commands = [], paths = [], headless = [], ignore = [], ignore_env = [], installPaths } = entry;
  return {
    name,
    title,
    commands,
    paths: pathPattern(paths),
    installPaths,
    roleOf(args, environment) {
      const isIgnored = usesAny(args, [...ALWAYS_IGNORED, ...ignore]) || ignore_env.some((key) => environment[key]);
      return isIgnored ? 'helper' : usesAny(args, headless) ? 'headless' : 'interactive';
    },
  };
}

/** The user's entries come first, and replace built-in ones of the same name. */
export function tableAgents(configured: Config['agents']): Agent[] {
  const builtIn = Object.entries(BUILT_IN).filter(([name]) => !configured.has(name));
  return [...configured, ...builtIn].flatMap(([name, entry]) => (entry ? [agentFrom(name, entry)] : []));
}

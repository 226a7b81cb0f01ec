/** The daemon's side of an agent whose status comes from a plugin under integrations/. */
import type { Evidence } from '../../core/evidence.ts';
import type { ObserverHealth } from '../../protocol/diagnosis.ts';
import type { AgentAdapter, AgentProcess, SessionHandle, SessionObserver } from './agent.ts';
import { countFault } from './diagnostics.ts';
import { PluginControl } from './plugin-control.ts';
import { evidenceFromReport, isBusy, type PluginReport, parseReport, threadsOf } from './plugin-report.ts';

/** What the command line says about one process. */
export interface Manner {
  readonly mode?: PluginReport['mode'];
  /** It asks for approvals as usual, and then answers them itself. */
  readonly answersItself?: boolean;
  /** It has no transcript file, so its replies are asked of the plugin. */
  readonly tellsReplies?: boolean;
  /** It can hold several conversations. This is why none is written to or read while the screen is not known. */
  readonly withoutScreen?: string;
}

const SELF_ANSWER_MS = 500;

/** A server has a row only while it works or waits, since its clients may show that nowhere else. */
function placeOf(report: PluginReport, mode: PluginReport['mode']): Evidence {
  const listed = mode !== 'server' || threadsOf(report).some(isBusy);
  return { type: 'process_changed', facts: mode ? { listed, headless: mode !== 'interactive' } : { listed } };
}

function withoutYoungApprovals(report: PluginReport, now: number): PluginReport {
  const settled = <Thread extends Pick<PluginReport['children'][number], 'waits'>>(thread: Thread): Thread => ({
    ...thread,
    waits: thread.waits.filter(({ kind, since }) => kind !== 'approval' || now - since >= SELF_ANSWER_MS),
  });
  return { ...report, root: report.root && settled(report.root), children: report.children.map(settled) };
}

export class PluginAdapter implements AgentAdapter {
  readonly #provider: string;
  readonly #mannerOf: (args: readonly string[]) => Manner;
  readonly #hasReported = new Map<SessionHandle, boolean>();

  constructor(provider: string, mannerOf: (args: readonly string[]) => Manner = () => ({})) {
    this.#provider = provider;
    this.#mannerOf = mannerOf;
  }

  observe({ args }: AgentProcess, session: SessionHandle): SessionObserver {
    const { mode, answersItself, tellsReplies, withoutScreen } = this.#mannerOf(args);
    let grace: NodeJS.Timeout | undefined;
    const control = new PluginControl(session, withoutScreen);
    const apply = (report: PluginReport) => {
      control.update(report);
      session.tell(placeOf(report, report.mode ?? mode), ...evidenceFromReport(report, session.current(), Date.now()));
    };

    this.#hasReported.set(session, false);
    return {
      offers: () => control.offers(),
      describe: (wait) => control.describe(wait),
      send: (text) => control.send(text),
      replies: tellsReplies ? (count) => control.replies(count) : undefined,
      hook: ({ event, payload, at, hold }) => {
        if (event === 'poll' && hold) return control.channel.polled(hold());
        if (event === 'result') return control.channel.resulted(payload);
        const report = parseReport(payload);
        if (!report) return countFault(this.#provider, 'report_unreadable');
        this.#hasReported.set(session, true);
        clearTimeout(grace);
        apply(answersItself ? withoutYoungApprovals(report, at) : report);
        if (answersItself) grace = setTimeout(apply, SELF_ANSWER_MS, report);
      },
      stop: () => {
        clearTimeout(grace);
        control.channel.close();
        this.#hasReported.delete(session);
      },
    };
  }

  health(): ObserverHealth {
    const states = [...this.#hasReported.values()];
    return { processes: states.length, reporting: states.filter(Boolean).length };
  }
}

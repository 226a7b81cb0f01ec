/** Naming seats, prompting them and clearing them. */
import * as z from 'zod';
import { ROLES, type Terminal } from '../../../protocol/board.ts';
import type { Caller } from '../../caller.ts';
import { HubError } from '../../errors.ts';
import { directives } from '../briefing.ts';
import { columnOfRole } from '../columns.ts';
import type { BoardParts } from '../parts.ts';
import { type Seat, teamOf } from '../seats.ts';
import { flag, ids, name, path, routed, text, workspaceRoot } from './fields.ts';
import { planNamed } from './work.ts';

/** Without a colon, so that it can never be taken for an address. */
const seatName = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,63}$/u, 'must be up to 64 letters, digits, spaces, dots, - and _');

const promptInput = z.object({
  name,
  data: text.max(100_000).refine((value) => value.trim(), 'must not be empty'),
  clearBeforePrompt: flag.default(false),
  origin: name.optional(),
  dispatch: z
    .strictObject({ planId: name.optional(), planFile: path.optional(), role: z.enum(ROLES).optional() })
    .optional(),
  kind: z.enum(['dispatch', 'message']).optional(),
  machineOrigin: flag.optional(),
  workspaceRoot,
});

async function sendPrompt(board: BoardParts, input: z.output<typeof promptInput>, caller: Caller) {
  const { seats, dispatcher, clearing } = board;
  const { data, dispatch } = input;
  if (/^\/[\w:-]+$/.test(data.trim()))
    throw new HubError('BAD_INPUT', 'a slash command would arrive as text; to clear a seat, POST /terminals/clear');
  const kind =
    input.kind ?? (!input.machineOrigin && (dispatch || data.includes('PLANS TO PROCESS:')) ? 'dispatch' : 'message');
  if (dispatch && kind === 'message') throw new HubError('BAD_INPUT', 'a message cannot carry a dispatch');
  if (dispatch && !dispatch.planId === !dispatch.planFile)
    throw new HubError('BAD_INPUT', 'dispatch needs planId or planFile');
  const seat = seats.resolve(input.name, caller);
  const origin = input.origin ? seats.sender(input.origin, caller) : undefined;
  if (input.clearBeforePrompt && origin?.address === seat.address)
    throw new HubError('CONFLICT', 'the origin is never cleared');
  const send = async (...appended: (string | undefined)[]) => {
    if (input.clearBeforePrompt) await clearing.clearNow(seat, caller);
    const whole = [data, kind === 'dispatch' && dispatcher.ordersFor(seat, caller), ...appended]
      .filter(Boolean)
      .join('\n\n');
    const { outcome, detail, promptSeq } = await dispatcher.deliver(seat, whole, caller);
    return { name: seat.name, kind, delivery: outcome, detail, bytesWritten: Buffer.byteLength(whole), promptSeq };
  };
  if (!dispatch) return send();
  const { planId } = planNamed(board, dispatch.planId ?? dispatch.planFile ?? '', input.workspaceRoot, caller);
  const role = dispatch.role ?? seat.role;
  const order = { planId, seat, column: role ? columnOfRole(role) : undefined, dispatcher: (origin ?? caller).address };
  return {
    ...(await dispatcher.assign(order, (briefing) => send(directives(briefing)))),
    attributed: 1,
    directivesAttached: true,
  };
}

export function seatActions(board: BoardParts) {
  const { seats, workspaces, dispatcher, clearing } = board;
  const describe = (seat: Seat): Terminal => {
    const { name, address, kind, provider, status, cwd, role, team, root } = seat;
    const planIds = seats.heldBy(seat).map(({ planId }) => planId);
    return {
      friendlyName: name,
      address,
      kind,
      provider,
      status,
      cwd,
      role,
      team,
      workspaceRoot: root ?? null,
      planIds,
      promptCount: dispatcher.promptCountOf(seat),
    };
  };
  return {
    list: routed('POST', '/terminals/verb/ptyListTerminals', {
      name: 'seat_list',
      description: 'Every live session and worker, with its name, role and cards.',
      input: z.object({}),
      readOnly: true,
      run: (_, { caller }) => ({ terminals: seats.list(caller).map(describe) }),
    }),
    seat: routed('POST', '/terminals/seat', {
      name: 'seat_set',
      description:
        'Names a session or worker (by default the caller), and sets its role and the lead whose team it is on.',
      input: z.object({
        session: name.optional(),
        name: seatName.optional(),
        role: z.enum([...ROLES, 'none']).optional(),
        team: name.optional(),
        workspaceRoot,
      }),
      run({ session, name, role, team, workspaceRoot }, { caller }) {
        if (!(name ?? role ?? team ?? workspaceRoot)) throw new HubError('BAD_INPUT', 'give a name, a role or a team');
        const seat = session ? seats.resolve(session, caller) : seats.sender(undefined, caller);
        const own = seat.root && workspaces.roots().includes(seat.root) ? seat.root : workspaces.around(seat.cwd);
        // The primary workspace would send it another project's work.
        if (!workspaceRoot && !own && !workspaces.around(caller.cwd)) {
          throw new HubError(
            'BAD_INPUT',
            `${seat.name} works in ${seat.cwd}, which is in no workspace; give workspaceRoot`,
          );
        }
        const root = workspaces.rootOf(workspaceRoot ?? own, caller);
        const lead = team === 'none' ? null : team && seats.resolve(team, caller).name;
        return {
          terminal: describe(seats.seat(seat, { name, role: role === 'none' ? null : role, team: lead, root })),
        };
      },
    }),
    prompt: routed('POST', '/terminals/verb/ptySendPrompt', {
      name: 'seat_prompt',
      description: 'Delivers a prompt to a seat. With `dispatch`, the seat is also given that card.',
      input: promptInput,
      run: (input, { caller }) => sendPrompt(board, input, caller),
    }),
    clear: routed('POST', '/terminals/clear', {
      name: 'seat_clear',
      description: "Starts a new conversation in a worker, several, or a lead's team. `from` is never cleared.",
      input: z.object({ from: name, name: name.optional(), team: name.optional(), seats: ids.optional() }),
      async run({ from, name, team, seats: names }, { caller }) {
        if ([name, team, names].filter(Boolean).length !== 1)
          throw new HubError('BAD_INPUT', 'give one of name, team and seats');
        const sender = from === caller.address ? caller : seats.sender(from, caller);
        const member = team ? seats.resolve(team, caller) : undefined;
        const chosen = member
          ? seats.reachable(caller).filter((seat) => teamOf(seat) === teamOf(member))
          : (names ?? [name ?? '']).map((name) => seats.resolve(name, caller));
        const lead = member && chosen.find((seat) => seat.name.toLowerCase() === teamOf(member));
        const result = await clearing.clear(
          chosen,
          caller,
          new Map([
            [lead?.address, 'it leads the team'],
            [sender.address, 'it is the caller'],
          ]),
        );
        if (result.cleared.length + result.deferred.length > 0) return result;
        throw new HubError(
          'CONFLICT',
          `nothing was cleared: ${result.skipped.map(({ name, reason }) => `${name}: ${reason}`).join('; ')}`,
          { ...result },
        );
      },
    }),
  };
}

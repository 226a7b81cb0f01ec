/** The Node CLI. The relay starts it for whatever the daemon does not take, which never includes a hook. */
import { askAt } from '../protocol/client.ts';
import { socketPathOf } from '../protocol/command-line.ts';
import { exitWhenOutputCloses, runProgram } from '../protocol/program.ts';
import { CTL } from './commands.ts';

exitWhenOutputCloses();
await runProgram(CTL, async (invocation, command) => {
  if (!command) return;
  if ('local' in command) return command.local(invocation);
  process.stdout.write(await command.quick({ ...invocation, ask: askAt(socketPathOf(invocation)), stdin: '' }));
});

/** MCP for `switchboard-hub mcp`, which upgrades a connection on the hub's socket and then passes its lines through. */
import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { peerPidOf } from '../../seams/process/native.ts';
import type { Identify } from '../identify.ts';
import type { Registry } from '../registry.ts';
import type { Client, ServerFactory } from './server.ts';
import { toolsOf } from './tools.ts';

export function serveOnSocket(
  server: Server,
  registry: Registry,
  identify: Identify,
  createServer: ServerFactory,
): void {
  server.on('upgrade', (_request, socket: Socket) => {
    const pid = peerPidOf(socket);
    const closed = new AbortController();
    socket.on('error', () => {}).on('close', () => closed.abort());
    socket.on('end', () => socket.destroy());
    // What the pipe may safely send again, if this hub goes away.
    const reads = toolsOf(registry).flatMap(({ name, readOnly }) => (readOnly ? [name] : []));
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: mcp\r\nread-only: ${reads}\r\n\r\n`,
    );
    const caller: Client['caller'] = (claims) => identify({ pid, isMcp: true, ...claims });
    serveStdio(({ era }) => createServer({ era, caller, closed: closed.signal }), {
      transport: new StdioServerTransport(socket, socket),
    });
  });
}

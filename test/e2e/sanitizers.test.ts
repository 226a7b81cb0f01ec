/** native/ under AddressSanitizer and UBSan, fed damaged input. Any report ends the program that made it. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import headers from 'node-api-headers';
import { expect, onTestFinished } from 'vitest';
import { compile } from '../../scripts/native.mjs';
import { MAX_REQUEST_BYTES } from '../../src/protocol/requests.ts';
import { cases, damagedBytes } from '../support/mutations.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';

const SANITIZE = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all'];
const ASAN_OPTIONS = 'detect_leaks=0:strict_string_checks=1:exitcode=99';
const REPORT = /Sanitizer|runtime error/;

/** The relay, talking to a server that keeps each request and gives the reply it is told to. */
async function relayIn(world) {
  const path = world.path('sanitized/relay');
  compile('native/relay.c', path, [SANITIZE]);
  world.write('sanitized/node', '#!/bin/sh\necho declined', 0o755);
  let exchange = { chunks: [], reply: '' };
  const server = createServer((socket) => {
    const current = exchange;
    socket.on('error', () => {});
    socket.on('data', (chunk) => {
      current.chunks.push(chunk);
      if (chunk.at(-1) === 0x0a) socket.end(current.reply);
    });
  }).listen(world.socketPath);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return async (args, input, reply, env = {}) => {
    exchange = { chunks: [], reply };
    const { chunks } = exchange;
    const outcome = await world.run(path, args, {
      input,
      env: { ASAN_OPTIONS, PATH: world.folder('sanitized'), ...env },
    });
    expect(outcome.stderr).not.toMatch(REPORT);
    return { ...outcome, request: Buffer.concat(chunks).toString() };
  };
}

test('the relay passes on any arguments and input as they are', async ({ world }) => {
  const relay = await relayIn(world);
  const word = fc.oneof(
    fc.constantFrom('', '-', '--', '-h', '"', '\\', '-hook', '\x01'.repeat(100_000)),
    fc.string({ unit: 'binary' }).map((text) => text.replaceAll('\0', '')),
  );
  for (const args of cases(fc.array(word, { maxLength: 5 }), 100)) {
    const { request, stdout } = await relay(['list', ...args], '', '=0 2\nok');
    expect([JSON.parse(request).args, stdout]).toEqual([['list', ...args], 'ok']);
  }
  let delivered = 0;
  for (const input of cases(fc.uint8Array({ maxLength: 300 }), 100)) {
    const { request, code } = await relay(['hook', 'Stop'], input, '=0 0\n');
    expect(code).toBe(0);
    // A hook gives up on slow input, so a loaded machine may lose some.
    if (request && JSON.parse(request).stdin === Buffer.from(input).toString()) delivered++;
    else expect(request).toMatch(/^$|"stdin":""/);
  }
  expect(delivered).toBeGreaterThan(50);
});

test('the relay stays in its buffers at every limit', async ({ world }) => {
  const relay = await relayIn(world);
  for (const [filler, size] of [
    ['x', MAX_REQUEST_BYTES],
    ['"', MAX_REQUEST_BYTES / 2],
    ['\0', MAX_REQUEST_BYTES / 6],
  ]) {
    for (const short of [-1, 20, 130]) {
      const { request, code } = await relay(['hook', 'Stop'], filler.repeat(size - short), '=0 0\n');
      expect([code, Buffer.byteLength(request) <= MAX_REQUEST_BYTES]).toEqual([0, true]);
    }
  }
  const long = world.home + '/x'.repeat(3000);
  const manyArguments = Array(12).fill('\x01'.repeat(100_000));
  for (const [args, env] of [
    [['-socket', long]],
    [[`--socket=${long}`]],
    [[], { XDG_RUNTIME_DIR: long }],
    [manyArguments],
  ]) {
    expect(await relay(['list', ...args], '', '', env)).toMatchObject({ stdout: 'declined\n', request: '' });
  }
});

test('the relay survives any reply, and a hook still exits 0', async ({ world }) => {
  const relay = await relayIn(world);
  const replies = damagedBytes([
    '=0 5\nhello',
    '+=0 2\n{}',
    '=1 3\nno\n',
    '-\n',
    '+',
    `=0 70000\n${'7'.repeat(70_000)}`,
  ]);
  for (const reply of cases(replies, 150)) {
    expect((await relay(['hook', 'Stop'], '{}', reply)).code).toBe(0);
    expect((await relay(['list'], '', reply)).code).not.toBeNull();
  }
});

test('the relay reads a header only to the end of its line, and prints no more than it announces', async ({
  world,
}) => {
  const relay = await relayIn(world);
  // The input leaves the buffer full of digits, with no terminator after the reply.
  const unterminated = await relay(['hook', 'Stop'], '1'.repeat(1 << 17), `=0\n${'1'.repeat(1 << 17)}`);
  expect(unterminated).toMatchObject({ code: 0, stdout: '' });
  expect(await relay(['list'], '', '=0 2\nok, and more')).toMatchObject({ code: 0, stdout: 'ok' });
});

function sanitizedAddon(world) {
  const copy = world.folder('package');
  for (const part of ['dist', 'package.json']) cpSync(join(ROOT, part), join(copy, part), { recursive: true });
  world.link('package/node_modules', join(ROOT, 'node_modules'));
  world.link('.local/bin/switchboard', join(copy, 'dist/switchboard.js'));
  const path = join(copy, 'dist/addon.node');
  compile('native/addon.c', path, [[...SANITIZE, '-shared', '-fPIC', `-I${headers.include_dir}`]]);
  const LD_PRELOAD = execFileSync('cc', ['-print-file-name=libasan.so'], { encoding: 'utf8' }).trim();
  return { path, env: { LD_PRELOAD, ASAN_OPTIONS } };
}

test('the addon turns down what is no descriptor or no path', async ({ world }) => {
  const { path, env } = sanitizedAddon(world);
  const fitting = `${world.folder('made')}/`.padEnd(107, 'x');
  const listener = createServer().listen(fitting);
  onTestFinished(() => void listener.close());
  const tooLong = [108, 4091, 4096, 9000].flatMap((length) => [
    fitting.padEnd(length, 'x'),
    fitting.padEnd(length, '👩'),
  ]);
  const value = fc.constantFrom(...tooLong, `${fitting}\0x`, -1, 2 ** 31 - 1, 2 ** 31, null, true, {}, []);
  const names =
    'pidfdOpen inotifyAdd inotifyRemove tryLock peerPid exchange listen accept connect socketPeer isRawTerminal pollStart';
  const calls = cases(fc.tuple(fc.constantFrom(...names.split(' ')), fc.array(value, { maxLength: 4 })), 2000);
  const script = `const addon = require('${path}');
    const calls = JSON.parse(require('fs').readFileSync(0));
    console.log(JSON.stringify(calls.filter(([name, args]) => !(addon[name](...args) < 0)).slice(0, 3)));
    console.log(addon.processesBetween(2 ** 31 - 9, 2 ** 31 - 1), addon.processesBetween(process.pid, process.pid).length);`;
  const outcome = await world.run('node', ['-e', script], { env, input: JSON.stringify(calls) });
  expect(outcome).toEqual({ code: 0, stdout: '[]\n[] 1\n', stderr: '' });
});

test('a daemon on the sanitized addon sees sessions come and go', async ({ world }) => {
  const daemon = await world.startDaemon([], sanitizedAddon(world).env);
  for (let round = 0; round < 10; round++) {
    const claude = await StandInClaude.launch(world);
    claude.prompted();
    await claude.hook('PermissionRequest', { tool_name: 'Bash', tool_input: {} });
    claude.record({ status: 'waiting' });
    await world.row(claude.pid, { status: 'permission' });
    if (round === 5) rmSync(world.socketPath);
    claude.kill();
    await world.gone(claude.pid);
  }
  await daemon.stop();
  expect(daemon.log()).not.toMatch(REPORT);
});

import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { sessionBusAddress } from '../../../src/seams/notify/bus-address.ts';
import { test } from '../../support/test.ts';

test('the bus is a local socket that the environment names, or none', async ({ world }) => {
  const bus = world.path('run time/bus');
  const server = createServer().listen(bus);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const XDG_RUNTIME_DIR = world.folder('run time');
  const named = (DBUS_SESSION_BUS_ADDRESS) => sessionBusAddress({ DBUS_SESSION_BUS_ADDRESS, XDG_RUNTIME_DIR });

  expect(sessionBusAddress({ XDG_RUNTIME_DIR })).toBe(bus);
  expect(named(`unix:path=${world.path('gone')};unix:guid=1,path=${encodeURIComponent(bus)}`)).toBe(bus);
  expect(named('unix:abstract=name,guid=1')).toBe('@name');
  expect(sessionBusAddress({})).toBeUndefined();
  expect(sessionBusAddress({ XDG_RUNTIME_DIR: world.home })).toBeUndefined();
  for (const address of ['disabled:', 'autolaunch:', 'tcp:port=1', 'unixexec:path=/bin/true', 'unix:path=%']) {
    expect(named(address)).toBeUndefined();
  }
});

import { test as base } from '../../support/test.ts';
import { SshHost } from './ssh-host.ts';

/** `host` makes a machine that is taken down with the test. */
export const test = base.extend<{ host: (name: string, hostname?: string) => Promise<SshHost> }>({
  host: async ({ world }, use) => {
    const hosts: SshHost[] = [];
    await use(async (name, hostname) => {
      const host = await SshHost.start(world, name, hostname);
      hosts.push(host);
      return host;
    });
    for (const host of hosts) await host.dispose();
  },
});

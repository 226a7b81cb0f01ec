/** Loaded into the hub's OpenCode workers. With its server's password, a command could answer the worker's prompts. */
export async function SwitchboardWorker() {
  return {
    async 'shell.env'(_call: unknown, { env }: { env: Record<string, string> }) {
      env.OPENCODE_SERVER_PASSWORD = '';
    },
  };
}

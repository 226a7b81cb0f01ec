import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from './native.mjs';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const ENTRY_POINTS = {
  switchboard: 'src/daemon/main.ts',
  'switchboard-ctl': 'src/ctl/main.ts',
  'switchboard-hub': 'src/hub/main.ts',
  'switchboard-polybar': 'src/bars/polybar/main.ts',
  'switchboard-keeper': 'src/seams/process/keeper-main.ts',
  'switchboard-notifier': 'src/seams/notify/main.ts',
  'claude-tui': 'src/tui/main.ts',
  'switchboard-waybar': 'src/bars/waybar/main.ts',
};

/** Each becomes one self-contained file for an agent to load. `switchboard-ctl setup` copies all but the worker's. */
const PLUGINS = [
  'integrations/opencode/switchboard.ts',
  'integrations/opencode/switchboard-tui.ts',
  'integrations/opencode/worker.ts',
  'integrations/pi/switchboard.ts',
];
const PLUGIN_BANNER = '// Installed by switchboard-ctl setup, which overwrites any change to this file.';

/** @type {import('esbuild').BuildOptions} */
export const commonOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'esm',
  logLevel: 'warning',
  // Installed with the package and loaded on first use. Dev dependencies are bundled.
  external: Object.keys(manifest.dependencies),
  define: { PACKAGE_VERSION: JSON.stringify(manifest.version) },
};

/**
 * The daemon shares ctl's command table but never runs a local command. Bundling them would break its own code into
 * dozens of shared files, each of which costs memory.
 * @type {import('esbuild').Plugin}
 */
const withoutLocalCommands = {
  name: 'without-local-commands',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ kind, importer, path }) =>
      kind === 'dynamic-import' && importer.startsWith(join(root, 'src/ctl/')) ? { path, external: true } : undefined,
    );
  },
};

/** The hub's web page, which it serves from dist/web. */
function bundlePage() {
  return build({
    absWorkingDir: root,
    entryPoints: {
      page: 'src/web/main.tsx',
      style: 'src/web/style/index.css',
      index: 'src/web/index.html',
      icon: 'src/web/icon.svg',
    },
    outdir: 'dist/web',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome120', 'firefox121', 'safari17'],
    logLevel: 'warning',
  });
}

export async function bundleProduct() {
  rmSync(join(root, 'dist/parts'), { recursive: true, force: true });
  // One build per entry point, so that none loads code that only another needs.
  const builds = Object.entries(ENTRY_POINTS).map(([name, source]) =>
    build({
      ...commonOptions,
      entryPoints: { [name]: source },
      outdir: 'dist',
      splitting: true,
      // V8 keeps a script's text in memory. Names stay, for stack traces.
      minifyWhitespace: true,
      minifySyntax: true,
      plugins: name === 'switchboard' ? [withoutLocalCommands] : [],
      chunkNames: `parts/${name}-[name]-[hash]`,
    }),
  );
  const plugins = { entryPoints: PLUGINS, outbase: '.', outdir: 'dist', banner: { js: PLUGIN_BANNER } };
  // OpenCode supplies solid-js, and only its own copy sees its screen change.
  await Promise.all([...builds, bundlePage(), build({ ...commonOptions, ...plugins, external: ['solid-js'] })]);
}

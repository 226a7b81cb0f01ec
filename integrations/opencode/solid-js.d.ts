/** OpenCode supplies its own copy to TUI plugins. */
declare module 'solid-js' {
  export function createRoot<Result>(run: (dispose: () => void) => Result): Result;
  export function createEffect(run: () => void): void;
}

/** An event that has changed shape must cost a status at most, never the agent's turn. */
export function harmless<Args extends unknown[]>(handle: (...args: Args) => void): (...args: Args) => void {
  return (...args) => {
    try {
      handle(...args);
    } catch {
      // Anything printed would land in the middle of the agent's screen.
    }
  };
}

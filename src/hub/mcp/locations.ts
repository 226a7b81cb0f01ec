import { LOCATION_VARIABLES } from '../../protocol/paths.ts';
import { type Environment, readEnvironment, readStat } from '../../seams/process/proc.ts';

/**
 * Many MCP clients give a server only HOME, PATH and the like. It would then look for the hub in /tmp, or start one there
 * that keeps every other agent out. So these come from the nearest process above that has them and the same home.
 */
export function withheldLocations(own: Environment, parent: number): Environment {
  const above = own.XDG_RUNTIME_DIR === undefined ? readEnvironment(parent) : undefined;
  if (!above || above.HOME !== own.HOME) return {};
  if (!above.XDG_RUNTIME_DIR) return withheldLocations(own, readStat(parent)?.parent ?? 0);
  return Object.fromEntries(
    LOCATION_VARIABLES.filter((name) => above[name] && !own[name]).map((name) => [name, above[name]]),
  );
}

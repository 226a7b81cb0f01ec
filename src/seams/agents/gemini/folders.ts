import { join } from 'node:path';
import { homeOf } from '../../../protocol/paths.ts';
import type { Environment } from '../../process/proc.ts';

export function configFolder(environment: Environment): string {
  return join(environment.GEMINI_CLI_HOME || homeOf(environment), '.gemini');
}

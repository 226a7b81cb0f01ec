export { fitSessions } from '../core/overflow.ts';

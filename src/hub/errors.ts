import { codeOf, messageOf } from '../protocol/errors.ts';

/** Callers branch on the code, never on the message. Each has its HTTP status. */
export const STATUS_OF = {
  BAD_INPUT: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  RESULT_NOT_KEPT: 410,
  TOO_LARGE: 413,
  UNSUPPORTED: 422,
  LIMIT_REACHED: 429,
  FAILED: 500,
  OUTCOME_UNKNOWN: 500,
  PROVIDER_UNAVAILABLE: 502,
  HUB_UNAVAILABLE: 503,
  DAEMON_UNAVAILABLE: 503,
  STORE_UNAVAILABLE: 503,
} as const;

export type ErrorCode = keyof typeof STATUS_OF;

export class HubError extends Error {
  readonly code: ErrorCode;
  /** Further fields of the error's body. */
  readonly details: Readonly<Record<string, unknown>>;

  constructor(code: ErrorCode, message: string, details: HubError['details'] = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }

  get body(): { error: string; code: ErrorCode } {
    return { error: this.message, code: this.code, ...this.details };
  }
}

export function asHubError(error: unknown): HubError {
  if (error instanceof HubError) return error;
  if (codeOf(error) !== 'ERR_MODULE_NOT_FOUND') return new HubError('FAILED', messageOf(error));
  return new HubError('HUB_UNAVAILABLE', 'Switchboard was upgraded under this hub; end it with `switchboard-hub stop`');
}

export interface Finding {
  readonly subject: string;
  /** `note` is something that could be better, and is no fault. */
  readonly state: 'ok' | 'note' | 'fault';
  readonly message: string;
  /** The one command that mends it. */
  readonly fix?: string;
}

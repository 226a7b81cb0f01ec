/** How the link to each of `-remote`'s destinations is doing. */

export type FailureCause =
  | 'bad_destination'
  | 'start'
  | 'unreachable'
  | 'unknown_host_key'
  | 'changed_host_key'
  | 'authentication'
  | 'ctl_missing'
  | 'ctl_outdated'
  | 'node_missing'
  | 'no_daemon'
  | 'invalid_frame'
  | 'schema_mismatch'
  | 'duplicate_hostname'
  | 'local_hostname'
  | 'hostname_changed'
  | 'disconnected';

export interface HostFailure {
  readonly cause: FailureCause;
  /** May quote the other host. */
  readonly message: string;
  /** A command that mends it, or shows what is wrong. It holds nothing that the other host said. */
  readonly fix?: string;
}

export interface HostStatus {
  readonly destination: string;
  /** Its rows are listed while it is `connected` or `reconnecting`. */
  readonly state: 'connecting' | 'connected' | 'reconnecting' | 'down';
  readonly since: string;
  /** While its rows are listed. */
  readonly hostname?: string;
  readonly sessions: number;
  /** While it is `down`. */
  readonly failure?: HostFailure;
  readonly retry_at?: string;
}

/** What the daemon and its notifier process say to each other. */

export interface Button {
  readonly key: string;
  readonly label: string;
  /** Offered only by a server that will show the body as it is. */
  readonly needsBody?: boolean;
}

/** The key that servers give to a click on the notification itself. */
export const CLICK = 'default';

/** Its texts are plain, and escaped here. */
export interface Popup {
  readonly key: string;
  /** One that was dismissed comes back only with a higher edition. */
  readonly edition: number;
  readonly title: string;
  readonly body: string;
  /** It does not expire. */
  readonly stays: boolean;
  readonly buttons: readonly Button[];
}

/** The daemon sends only one thing: the list of every pop-up that should be open. */
export type NotifierEvent =
  | { readonly type: 'pressed'; readonly key: string; readonly button: string }
  | { readonly type: 'closed'; readonly key: string; readonly edition: number }
  | { readonly type: 'shown' }
  | { readonly type: 'fault'; readonly message: string };

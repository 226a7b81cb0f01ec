import { useRef, useState } from 'preact/hooks';
import { messageOf } from '../../protocol/errors.ts';

export interface Attempt {
  readonly isBusy: boolean;
  readonly failure: string | undefined;
  /** Does nothing while an earlier one runs, so a double click acts once. */
  start(work: () => Promise<unknown>): void;
}

export function useAttempt(): Attempt {
  const isRunning = useRef(false);
  const [state, setState] = useState<{ isBusy: boolean; failure?: string }>({ isBusy: false });
  return {
    isBusy: state.isBusy,
    failure: state.failure,
    start(work) {
      if (isRunning.current) return;
      isRunning.current = true;
      setState({ isBusy: true });
      const end = (failure?: string) => {
        isRunning.current = false;
        setState({ isBusy: false, failure });
      };
      work().then(
        () => end(),
        (error) => end(messageOf(error)),
      );
    },
  };
}

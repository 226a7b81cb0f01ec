import { call } from '../hub.ts';
import { useAttempt } from '../parts/attempt.ts';
import { Problem } from '../parts/empty.tsx';
import { tell } from '../parts/notices.tsx';
import { Sheet } from '../parts/sheet.tsx';
import { sentence } from '../parts/text.tsx';

const COMPLEXITIES = Array.from({ length: 10 }, (_, index) => index + 1);

/** Outlives the form, so that a stray Escape loses nothing. */
let draft = { title: '', body: '', complexity: '' };

export function NewPlan({ workspaceRoot, onClose }: { workspaceRoot: string; onClose(): void }) {
  const { isBusy, failure, start } = useAttempt();
  const field = (name: keyof typeof draft) => ({
    value: draft[name],
    onInput({ currentTarget }: { currentTarget: { value: string } }) {
      draft[name] = currentTarget.value;
    },
  });
  const onSubmit = (event: Event) => {
    event.preventDefault();
    const { title, body, complexity } = draft;
    start(async () => {
      await call('kanban_create', { workspaceRoot, title, body, complexity: Number(complexity) || undefined });
      draft = { title: '', body: '', complexity: '' };
      tell(`Added “${title}” to New`);
      onClose();
    });
  };
  return (
    <Sheet title="New plan" onClose={onClose}>
      <form onSubmit={onSubmit}>
        <label>
          Title
          <input required autofocus {...field('title')} />
        </label>
        <label>
          What is to be done
          <textarea rows={12} placeholder="Markdown. The agent that takes the plan reads this." {...field('body')} />
        </label>
        <label>
          Complexity
          <select {...field('complexity')}>
            <option value="">Unknown</option>
            {COMPLEXITIES.map((complexity) => (
              <option key={complexity}>{complexity}</option>
            ))}
          </select>
        </label>
        {failure && <Problem>{sentence(failure)}</Problem>}
        <div class="buttons">
          <button type="submit" class="primary" aria-disabled={isBusy}>
            Create plan
          </button>
        </div>
      </form>
    </Sheet>
  );
}

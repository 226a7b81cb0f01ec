/** Launch templates: an agent, a model and standing instructions, under a name. */
import * as z from 'zod';
import { type Action, action } from '../action.ts';
import { noteSchema } from '../cards/choose.ts';
import { HubError } from '../errors.ts';
import type { Store } from '../store.ts';
import { modelName } from '../workers/actions.ts';
import type { Workers } from '../workers/service.ts';
import { providerFor } from './providers.ts';

export const templateName = z.string().regex(/^[\w.-]{1,60}$/, 'must be up to 60 letters, digits, dots, - or _');

export const SETTINGS = {
  provider: z.string().max(100).optional(),
  model: modelName.optional(),
  instructions: noteSchema.optional(),
};

const template = z.object({ name: templateName, ...SETTINGS });

export type Template = z.output<typeof template>;

export class Templates {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
    store.migrate('templates', ['CREATE TABLE templates (name TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT']);
  }

  list(): Template[] {
    return this.#store
      .all<{ record: string }>('SELECT record FROM templates ORDER BY name')
      .map(({ record }) => JSON.parse(record));
  }

  find(name: string): Template | undefined {
    return this.list().find((saved) => saved.name === name);
  }

  get(name: string): Template {
    const saved = this.find(name);
    if (!saved) throw new HubError('NOT_FOUND', `no template is named ${name}`);
    return saved;
  }

  save(saved: Template): void {
    this.#store.run('INSERT OR REPLACE INTO templates VALUES (?, ?)', saved.name, JSON.stringify(saved));
  }
}

export function templateSave(templates: Templates, workers: Workers): Action {
  const check = ({ provider }: Template) => provider === undefined || providerFor(workers, provider);
  return action({
    name: 'template_save',
    description: 'Save a launch template.',
    input: template,
    readOnly: false,
    access: 'press',
    proposal: {
      choice: { id: 'save', label: 'Save' },
      subject: ({ name }) => JSON.stringify(templates.find(name) ?? null),
      words: (input) =>
        check(input) && `${templates.find(input.name) ? 'replace' : 'save'} the launch template ${input.name}`,
      details: ({ name }) => (templates.find(name) ? `It is now ${JSON.stringify(templates.find(name))}` : ''),
    },
    run(input) {
      check(input);
      templates.save(input);
      return input;
    },
  });
}

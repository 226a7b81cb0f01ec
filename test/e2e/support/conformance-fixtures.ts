/** The tools, resources and prompts that the conformance suite calls by name. */
import { setTimeout as sleep } from 'node:timers/promises';
import {
  CLIENT_CAPABILITIES_META_KEY,
  completable,
  inputRequired,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import * as z from 'zod';

const text = (text) => ({ type: 'text', text });
const says = (words) => ({ content: [text(words)] });
const IMAGE = { type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' };
const embedded = (uri) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'Embedded.' } });
const form = (properties) => ({ message: 'Please answer', requestedSchema: { type: 'object', properties } });
const titled = ['value1', 'value2'].map((value) => ({ const: value, title: `The ${value}` }));
const options = { type: 'string', enum: ['option1', 'option2'] };

const asking = (properties) => async (_input, call) =>
  says(`Elicitation completed: ${JSON.stringify(await call.askPerson(form(properties)))}`);

/** These go through the registry, as the hub's own tools do. */
const HANDLERS = {
  test_simple_text: () => says('This is a simple text response for testing.'),
  test_image_content: () => ({ content: [IMAGE] }),
  test_audio_content: () => ({ content: [{ type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' }] }),
  test_embedded_resource: () => ({ content: [embedded('test://embedded-resource')] }),
  test_multiple_content_types: () => ({ content: [text('Mixed.'), IMAGE, embedded('test://mixed-content-resource')] }),
  test_error_handling: () => Promise.reject(new Error('This tool always fails')),
  test_elicitation: asking({ username: { type: 'string' }, email: { type: 'string' } }),
  test_streaming_elicitation: asking({ name: { type: 'string' } }),
  test_elicitation_sep1034_defaults: asking({
    name: { type: 'string', default: 'John Doe' },
    age: { type: 'integer', default: 30 },
    score: { type: 'number', default: 95.5 },
    status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
    verified: { type: 'boolean', default: true },
  }),
  test_elicitation_sep1330_enums: asking({
    untitledSingle: options,
    titledSingle: { type: 'string', oneOf: titled },
    legacyEnum: { ...options, enumNames: ['One', 'Two'] },
    untitledMulti: { type: 'array', items: options },
    titledMulti: { type: 'array', items: { anyOf: titled } },
  }),
  test_input_required_result_tampered_state: asking({ ok: { type: 'boolean' } }),
  greet: ({ name }) => says(`Hello, ${name}!`),
};

const LONG_HANDLERS = {
  slow_compute: ({ seconds }, { signal }) => sleep(seconds * 1000, says('Computed.'), { signal }),
  failing_job: () => sleep(1000).then(HANDLERS.test_error_handling),
  confirm_delete: (input, call) => sleep(1000).then(() => asking({ confirm: { type: 'boolean' } })(input, call)),
};

export const FIXTURE_ACTIONS = Object.entries({ ...HANDLERS, ...LONG_HANDLERS }).map(([name, run]) => ({
  name,
  description: name,
  input: z.object(
    Object.fromEntries(['message', 'name', 'seconds', 'label', 'filename'].map((key) => [key, z.any().optional()])),
  ),
  long: name in LONG_HANDLERS,
  readOnly: true,
  givesToolResult: true,
  run,
}));

const field = (name, type = 'string') => inputRequired.elicit(form({ [name]: { type } }));
const SAMPLE = inputRequired.createMessage({ messages: [{ role: 'user', content: text('Say hello') }], maxTokens: 50 });

/** Asks until it has an answer under every key. */
function needing(inputRequests, requestState, finish = says) {
  return ({ mcpReq: { inputResponses = {} } }) =>
    Object.keys(inputRequests).every((key) => key in inputResponses)
      ? finish(`state-ok ${JSON.stringify(inputResponses)}`)
      : inputRequired({ inputRequests, requestState });
}

async function thrice(step) {
  for (const number of [0, 1, 2]) await step(number).then(() => sleep(50));
  return says('Done.');
}

const logging = ({ mcpReq }) => thrice((number) => mcpReq.log('info', `Step ${number}`));

/** These need what no action can do, such as sampling, or keys of the suite's choosing. */
const RAW_TOOLS = {
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: ({ mcpReq }) =>
    thrice((number) => {
      const params = { progressToken: mcpReq._meta?.progressToken, progress: number * 50, total: 100 };
      return mcpReq.notify({ method: 'notifications/progress', params });
    }),
  test_sampling: needing({ sample: SAMPLE }),
  test_missing_capability: needing({ sample: SAMPLE }),
  test_input_required_result_elicitation: needing({ user_name: field('name') }),
  test_input_required_result_sampling: needing({ capital_question: SAMPLE }),
  test_input_required_result_list_roots: needing({ client_roots: inputRequired.listRoots() }),
  test_input_required_result_request_state: needing({ confirm: field('ok', 'boolean') }, 'state'),
  test_input_required_result_multiple_inputs: needing(
    { user_name: field('name'), greeting: SAMPLE, client_roots: inputRequired.listRoots() },
    'state',
  ),
  test_input_required_result_multi_round: (request) =>
    (request.mcpReq.requestState()
      ? needing({ step2: field('color') }, 'two')
      : needing({ step1: field('name') }, 'one'))(request),
  test_input_required_result_capabilities(request) {
    const { elicitation, sampling } = request.mcpReq.envelope[CLIENT_CAPABILITIES_META_KEY];
    return needing({ ...(elicitation && { name: field('name') }), ...(sampling && { sample: SAMPLE }) })(request);
  },
};

const prompt = (...contents) => ({ messages: contents.map((content) => ({ role: 'user', content })) });

export function addFixtures(server): void {
  server.server.registerCapabilities({ logging: {}, prompts: { listChanged: false } });
  for (const [name, run] of Object.entries(RAW_TOOLS)) server.registerTool(name, { description: name }, run);

  const addResource = (name, where, read) =>
    server.registerResource(name, where, { description: name }, (uri, variables) => ({
      contents: [{ uri: uri.href, ...read(variables) }],
    }));
  addResource('text', 'test://static-text', () => ({ mimeType: 'text/plain', text: 'Static.' }));
  addResource('binary', 'test://static-binary', () => ({ mimeType: 'image/png', blob: IMAGE.data }));
  addResource('template', new ResourceTemplate('test://template/{id}/data', { list: undefined }), ({ id }) => ({
    text: `Data for ID: ${id}`,
  }));

  const addPrompt = (name, shape, get) =>
    server.registerPrompt(name, { description: name, argsSchema: shape && z.object(shape) }, get);
  addPrompt('test_simple_prompt', undefined, () => prompt(text('Simple.')));
  addPrompt('test_prompt_with_image', undefined, () => prompt(IMAGE));
  addPrompt('test_prompt_with_embedded_resource', { resourceUri: z.string() }, ({ resourceUri }) =>
    prompt(embedded(resourceUri)),
  );
  addPrompt(
    'test_prompt_with_arguments',
    { arg1: completable(z.string(), () => ['paris']), arg2: z.string() },
    ({ arg1, arg2 }) => prompt(text(`arg1='${arg1}', arg2='${arg2}'`)),
  );
  addPrompt(
    'test_input_required_result_prompt',
    undefined,
    needing({ user_context: field('context') }, undefined, (words) => prompt(text(words))),
  );
}

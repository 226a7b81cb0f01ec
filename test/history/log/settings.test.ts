import { expect, test } from 'vitest';
import { parseSettings } from '../../../src/history/log/settings.ts';

test('a misspelt limit does not let a default delete anything', () => {
  expect(parseSettings('{"enabled":true,"retain_dys":365}').settings).toMatchObject({ retainDays: 0, maxBytes: 0 });
  expect(parseSettings('{"enabled":true,"retain_days":7,"note":""}').settings).toMatchObject({ retainDays: 7 });
});

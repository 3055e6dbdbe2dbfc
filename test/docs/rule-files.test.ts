import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { RULE_IDS } from '../../server/src/config/rule-ids';
import { RULES } from '../../server/src/rules';
import { DOCUMENTED_RULES } from '../support/rule-pages';

const ROOT = path.join(import.meta.dirname, '../..');

/** The code that parses or groups files reports these on its way, so they have no source in `rules`. */
const SOURCELESS = ['yaml-syntax', 'invalid-config', 'not-deployed'];
/** These are about no one resource, so the analysis calls them in place of the checker. */
const UNLISTED = ['forbidden-flow-open', 'ignored-rule-unknown'];

const IDS = RULE_IDS.toSorted();
const WITH_SOURCE = IDS.filter((id) => !SOURCELESS.includes(id));

function listNames(folder: string) {
  return [...new Set(readdirSync(path.join(ROOT, folder)).map((name) => name.replace(/\..*/, '')))].sort();
}

test('each rule has a page of its name in docs/rules', () => {
  expect(DOCUMENTED_RULES.toSorted()).toEqual(IDS);
});

test('each rule has a test of its name in test/unit/rules', () => {
  expect(listNames('test/unit/rules')).toEqual(IDS);
});

test('each rule has a file or a folder of its name in server/src/rules', () => {
  expect(listNames('server/src/rules').filter((name) => name !== 'index')).toEqual(WITH_SOURCE);
});

test.each(WITH_SOURCE.filter((id) => !UNLISTED.includes(id)))(
  'rules/index.ts lists the rule that %s exports',
  async (id) => {
    const source = path.join(ROOT, 'server/src/rules', id);
    const exported = await import(existsSync(source) ? `${source}/index.ts` : `${source}.ts`);
    expect(RULES.filter((rule) => Object.values(exported).includes(rule)).map((rule) => rule.id)).toEqual([id]);
  },
);

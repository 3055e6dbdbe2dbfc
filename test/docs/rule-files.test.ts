import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { RULE_IDS } from '../../server/src/config/rule-ids';
import { RULES } from '../../server/src/rules';
import { DOCUMENTED_RULES } from '../support/rule-pages';

const ROOT = path.join(import.meta.dirname, '../..');

/** These are about files, and no model, so the analysis reports them while it reads and groups the files. */
const FILE_RULES = ['yaml-syntax', 'invalid-config', 'ignored-rule-unknown', 'not-deployed'];
/** It is about a whole workspace, so `analysis/promises` calls it in place of the checker. */
const PROMISE_RULE = 'forbidden-flow-open';

const IDS = RULE_IDS.toSorted();
const MODEL_RULES = IDS.filter((id) => !FILE_RULES.includes(id));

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
  expect(listNames('server/src/rules').filter((name) => name !== 'index')).toEqual(MODEL_RULES);
});

test.each(MODEL_RULES.filter((id) => id !== PROMISE_RULE))(
  'rules/index.ts lists the rule that %s exports',
  async (id) => {
    const source = path.join(ROOT, 'server/src/rules', id);
    const exported = await import(existsSync(source) ? `${source}/index.ts` : `${source}.ts`);
    expect(RULES.filter((rule) => Object.values(exported).includes(rule)).map((rule) => rule.id)).toEqual([id]);
  },
);

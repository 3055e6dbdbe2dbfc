/** Files that are derived from the source. After a change, `npx vitest run test/docs --update` rewrites them. */
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { buildConfigJsonSchema } from '../../server/src/config/json-schema';
import { RULE_SUMMARIES } from '../../server/src/config/rule-ids';

test('the schema of .jobnet.yaml is current', async () => {
  await expect(`${JSON.stringify(buildConfigJsonSchema(), undefined, 2)}\n`).toMatchFileSnapshot(
    '../../syntaxes/jobnet.schema.json',
  );
});

test('the schema tells a right setting from a wrong one', () => {
  const isValid = new Ajv({ strict: false }).compile(buildConfigJsonSchema());
  expect(isValid({ rules: { 'dns-blocked': 'off' }, cluster: { dns: 'openshift' } })).toBe(true);
  expect(isValid({ rules: { 'dns-blokced': 'off' } })).toBe(false);
  expect(isValid({ cluster: { dsn: 'openshift' } })).toBe(false);
});

test('the index of rules is current', async () => {
  const rows = Object.entries(RULE_SUMMARIES).map(([id, summary]) => `- [\`${id}\`](rules/${id}.md): ${summary}`);
  const page = `# Rules

An \`error\` is proved, and a \`warning\` is very likely. An \`info\`, or note, depends on your intent or on something outside
the workspace. A \`hint\` is a suggestion. You can [fix or silence](guides/fix-a-finding.md) each finding.

${rows.join('\n')}
`;
  await expect(page).toMatchFileSnapshot('../../docs/rules.md');
});

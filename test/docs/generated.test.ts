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
  const rows = Object.entries(RULE_SUMMARIES).map(([id, summary]) => `| [\`${id}\`](rules/${id}.md) | ${summary} |`);
  const page = `# Rules

Your files show only part of a cluster, so the severity of a finding says how sure JobNet is.

| Severity | Meaning |
| --- | --- |
| \`error\` | The files prove that something breaks or is rejected, or a [promise](reference/promises.md) is not kept. |
| \`warning\` | It very likely breaks or is unsafe, and the message gives the evidence. |
| \`info\`, also called a note | It depends on your intent, or on something outside the workspace. |
| \`hint\` | A suggestion, which the Problems panel does not list. |

One cause gives one finding. If a mistake in a selector or a port blocks a flow, JobNet reports the mistake, with the
severity of that flow. [Fix a finding](guides/fix-a-finding.md) shows how to fix or silence one.

| Rule | Reported when |
| --- | --- |
${rows.join('\n')}
`;
  await expect(page).toMatchFileSnapshot('../../docs/rules.md');
});

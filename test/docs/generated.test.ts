/** Files that are derived from the source. After a change, `npx vitest run test/docs --update` rewrites them. */
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { configJsonSchema } from '../../server/src/config/json-schema';
import { RULE_SUMMARIES } from '../../server/src/config/rule-ids';

test('the schema of .jobnet.yaml is current', async () => {
  await expect(`${JSON.stringify(configJsonSchema(), undefined, 2)}\n`).toMatchFileSnapshot(
    '../../syntaxes/jobnet.schema.json',
  );
});

test('the schema tells a right setting from a wrong one', () => {
  const isValid = new Ajv({ strict: false }).compile(configJsonSchema());
  expect(isValid({ rules: { 'dns-blocked': 'off' }, cluster: { dns: 'openshift' } })).toBe(true);
  expect(isValid({ rules: { 'dns-blokced': 'off' } })).toBe(false);
  expect(isValid({ cluster: { dsn: 'openshift' } })).toBe(false);
});

test('the index of rules is current', async () => {
  const rows = Object.entries(RULE_SUMMARIES).map(([id, summary]) => `| [\`${id}\`](rules/${id}.md) | ${summary} |`);
  const page = `# Rules

A workspace is a partial view of a cluster, so severity says how sure JobNet is.

| Severity | Meaning |
| --- | --- |
| \`error\` | The files prove that something breaks or is rejected, or a [promise](reference/promises.md) is not kept. |
| \`warning\` | It very likely breaks or is unsafe, and the message gives the evidence. |
| \`info\` | It depends on intent, or on something outside the workspace. |
| \`hint\` | An offer. It is not listed in the Problems panel. |

One cause gives one finding: when a slip in a selector or a port is what denies a flow, the slip is reported, at the
flow's severity. A quick fix is only offered once JobNet has analysed the edited text, and the preferred one opens the
least. \`# jobnet-ignore: rule-id reason\`, on or above a line, silences a rule there, and
[\`.jobnet.yaml\`](reference/configuration.md) changes its severity everywhere.

| Rule | Reported when |
| --- | --- |
${rows.join('\n')}
`;
  await expect(page).toMatchFileSnapshot('../../docs/rules.md');
});

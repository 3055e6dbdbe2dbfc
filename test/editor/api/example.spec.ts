import assert from 'node:assert/strict';
import { applyCodeAction, example, expectProblems, loadWorkspace, textOf } from '../support/api';

const FAULTS = {
  'ray/analytics-policy.yaml': ['client-port-blocked'],
  'ray/notebook-policy.yaml': ['selector-matches-nothing'],
  'ray/tuning-policy.yaml': ['job-traffic-blocked'],
  'trainer/controller-policy.yaml': ['metrics-port-blocked', 'namespace-label-unset', 'webhook-port-blocked'],
  'trainer/fine-tune-policy.yaml': ['label-not-on-pod'],
};

const comments = (text: string) => text.match(/#.*/g) ?? [];

describe('the example workspace', () => {
  beforeEach(async () => {
    await loadWorkspace(example);
    for (const [file, rules] of Object.entries(FAULTS)) await expectProblems(file, rules);
  });

  it('has the faults that its README lists, and no others', async () => {
    for (const file of Object.keys(example)) await expectProblems(file, FAULTS[file] ?? []);
  });

  for (const [file, rule, title, port] of [
    ['ray/analytics-policy.yaml', 'client-port-blocked', 'Add the client port', 10001],
    ['trainer/controller-policy.yaml', 'webhook-port-blocked', 'Add the webhook port rule', 9443],
  ] as const) {
    it(`"${title}" opens ${port} and keeps the comments`, async () => {
      await applyCodeAction(file, 'ingress:', title);
      const others = FAULTS[file].filter((other) => other !== rule);
      await expectProblems(file, others);

      const text = await textOf(file);
      assert.match(text, new RegExp(`port: ${port}\\b`));
      for (const comment of comments(example[file])) assert.ok(text.includes(comment), `Lost: ${comment}`);
    });
  }
});

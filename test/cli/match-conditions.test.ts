// The CEL library asks for a newer Node than JobNet does, so the install tests run this file on the oldest one too.
import { expect, test } from 'vitest';
import { gate, podWebhook } from '../support/admission';
import { jobnetJson } from '../support/cli';
import { temporaryFolder } from '../support/folder';

test.each([
  ["request.namespace != 'ops'", []],
  ["request.namespace != 'web'", ['webhook-self-deadlock']],
  ["!['ops', 'web'].exists(each, request.namespace.startsWith(each))", []],
  ["request.namespace.matches('^o.s$') && size(request.namespace) + 1 == 4", ['webhook-self-deadlock']],
  ['request.namespace !=', ['invalid-manifest']],
])('the built command evaluates %s', (expression, expected) => {
  const webhook = podWebhook({ namespaceSelector: {}, matchConditions: [{ name: 'scope', expression }] });
  const { findings } = jobnetJson(temporaryFolder({ 'all.yaml': [...gate(), webhook] }), ['check']);
  const rules = findings.map(({ rule }: { rule: string }) => rule);
  expect(rules.filter((rule: string) => rule !== 'webhook-scope-too-broad')).toEqual(expected);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { validateResource } from '../../../server/src/kubernetes/validation';
import { addDocument, appendItem, removeField, renameKey, setField } from '../../../server/src/manifests/edits/edit';
import type { Field } from '../../../server/src/manifests/field';
import { applied, read } from './support';

const POLICY = `apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: a # why
  labels: &labels {app: web, on: yes}
  annotations:
    note: |
      text
spec:
  podSelector:
    matchLabels:
      <<: *labels
    matchExpressions: [{key: a, operator: In, values: ['b']}]
  ingress:
  - from:
    - podSelector: {app: *labels}
    - ipBlock: {cidr: 10.0.0.0/8, except: ["::ffff:10.1.0.0/112"]}
    ports:
    - port: "80"
      protocol: tcp
`;
const WEBHOOK = `apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: a}
webhooks:
  - name: a.b.c
    clientConfig: {url: "https://a:1/b", service: {path: /a}}
    rules: [{operations: ['*'], apiGroups: [core], apiVersions: [v1], resources: [Pod, 'pods/*']}]
    matchConditions:
      - {name: a, expression: 'object.a.all(b, b == "c")'}
`;
const LIST = JSON.stringify(
  { apiVersion: 'v1', kind: 'List', items: [read(POLICY).resources[0]!.root.json()] },
  null,
  1,
);

const FRAGMENTS = [
  ...'[]{}"\',:#-?|>*&!%\t\n\r \\\0\uFEFF\uE000😀‹',
  ...['\n---\n', '\n...\n', '{{', '}}', '{{ a }}', '\n{% if a %}\n', '${A}', '*labels', '&labels ', '<<: ', '!!int '],
  ...['null', '[]', '{}', '1e999', '__proto__', '\n=======\n', '? ', ': ', '- '],
];

const mutation = fc.tuple(fc.nat(1000), fc.nat(8), fc.constantFrom('', ...FRAGMENTS));
const mutant = fc
  .tuple(fc.constantFrom(POLICY, WEBHOOK, LIST, `${WEBHOOK}---\n${POLICY}`), fc.array(mutation, { maxLength: 3 }))
  .map(([seed, mutations]) =>
    mutations.reduce((text, [place, length, fragment]) => {
      const at = place % text.length;
      return text.slice(0, at) + fragment + text.slice(at + length);
    }, seed),
  );

const fieldsOf = (field: Field): Field[] => [field, ...[...field.entries(), ...field.items()].flatMap(fieldsOf)];

test('mutated manifests are read, validated and edited without a crash, and no edit breaks a file', () => {
  const syntaxErrors = (text: string) => read(text).problems.filter(({ kind }) => kind === 'syntax').length;
  const property = fc.property(mutant, fc.nat(), (text, pick) => {
    const { resources, problems } = read(text);
    const findings = resources.flatMap(validateResource);
    const fields = resources.flatMap(({ root }) => fieldsOf(root));
    const spans = [...[...problems, ...findings].map(({ at }) => at), ...fields.map(({ fullSpan }) => fullSpan)];
    expect(spans.filter(({ start, end }) => !(0 <= start && start <= end && end <= text.length))).toEqual([]);
    const field = fields[pick % fields.length];
    if (!field) return;
    const edits = [
      setField(field, { a: [1] }),
      appendItem(field, 1),
      removeField(field),
      renameKey(field, 'b'),
      addDocument(field, {}),
    ];
    const fix = findings[pick % findings.length]?.fix?.edits ?? [];
    for (const result of [applied(text, fix), applied(text, [edits[pick % edits.length]!])]) {
      if (result !== undefined) expect(syntaxErrors(result)).toBeLessThanOrEqual(syntaxErrors(text));
    }
  });
  fc.assert(property, { seed: 9, numRuns: 800 });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { ValueBudget } from '../../../server/src/manifests/limits';
import { parseFully } from '../../../server/src/manifests/parse';
import { parseQuickly } from '../../../server/src/manifests/quick-parse';
import { Template } from '../../../server/src/manifests/templates';
import { policy, rayCluster, tcp } from '../../support/manifests';

const OBJECTS = [
  rayCluster('demo'),
  policy('p', { 'ray.io/is-ray-node': 'yes', é: "it's" }, { ingress: [{ ports: tcp(80, 'web') }, {}] }),
];
const LITERAL_BLOCKS = stringify({ spec: { script: 'set -e\n\n  run | tee # log\n', lines: ['one\ntwo'], last: 1 } });
const EMPTY_VALUES = 'a:\nb:  # None.\nc:\n  - d: \r\n    e:\n\n# Last.\nf:';
const TEMPLATED = [
  'metadata:\n  name: {{ .name }}-job\n  annotations:\n    note: "${NOTE}" # $WHY\n  namespace: <namespace>\n',
  "spec:\n  ports: {{ .ports }}\n  args: ['run $JOB', $FLAG]\n  script: |\n    echo $HOME {{ .more }}\n",
];
const TEXTS = OBJECTS.flatMap((object) => [
  stringify(object),
  `--- # Start.\n${stringify(object, { indentSeq: false, defaultStringType: 'QUOTE_SINGLE', defaultKeyType: 'PLAIN' })}`,
  stringify(object, { collectionStyle: 'flow' }).replaceAll('\n', ' # Note.\r\n'),
  JSON.stringify(object, undefined, 2),
]).concat(LITERAL_BLOCKS, EMPTY_VALUES, TEMPLATED);

/** Returns whether the quick parser took the text. */
function expectAgreement(text: string) {
  const span = { file: { path: '/a.yaml', text: `# Before.\n${text}` }, start: 10, end: 10 + text.length };
  const [ours, theirs] = [Template.of(text), Template.of(text)];
  const masked = ours?.masked ?? text;
  const quick = parseQuickly(span, masked, new ValueBudget(), ours);
  if (!quick) return false;
  const full = parseFully(span, masked, new ValueBudget(), theirs);
  expect(full).toMatchObject({ error: undefined, duplicates: [], root: quick });
  expect(ours).toEqual(theirs);
  return true;
}

test.each(TEXTS)('takes ordinary text, and gives the nodes of the full parser (%#)', (text) => {
  expect(expectAgreement(text)).toBe(true);
});

test('agrees with the full parser on whatever damaged text it takes', () => {
  const insertion = fc.constantFrom(
    '',
    ' ',
    '\n',
    '  ',
    '- ',
    ': ',
    ':',
    '#',
    ' #',
    ',',
    '[',
    ']',
    '{',
    '}',
    '"',
    "'",
    '\\',
    '&a ',
    '*a',
    '!t ',
    '|',
    '? ',
    '<<',
    '\t',
    '~',
    '%',
    '@',
  );
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(3), insertion), { minLength: 1, maxLength: 2 });
  let taken = 0;
  fc.assert(
    fc.property(fc.constantFrom(...TEXTS), damage, (text, changes) => {
      const damaged = changes.reduce(
        (now, [at, cut, added]) => now.slice(0, at % now.length) + added + now.slice((at % now.length) + cut),
        text,
      );
      taken += Number(expectAgreement(damaged));
    }),
    { seed: 8, numRuns: 5000 },
  );
  expect(taken).toBeGreaterThan(1000);
});

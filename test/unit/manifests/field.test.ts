import { expect, test } from 'vitest';
import { Field } from '../../../server/src/manifests/field';
import { deriveNode, type Json } from '../../../server/src/manifests/nodes';
import { isUnknown } from '../../../server/src/manifests/unknown';

const fieldOf = (spec: Json) =>
  Field.root(deriveNode({ spec }, { file: { path: '/a.yaml', text: '' }, start: 0, end: 0 })).get('spec', 'value');
const readsOf = (spec: Json) =>
  [fieldOf(spec).integer(), fieldOf(spec).boolean()].map((read) => (isUnknown(read) ? read.templated.path : read));

test.each<[Json, unknown[]]>([
  [{ value: 3 }, [3, undefined]],
  [{ value: '3' }, [3, undefined]],
  [{ value: false }, [undefined, false]],
  [{ value: 'many' }, [undefined, undefined]],
  [{ other: '‹x›' }, [undefined, undefined]],
  [{ value: '‹x›' }, ['spec.value', 'spec.value']],
  ['‹x›', ['spec', 'spec']],
])('a read in %j gives a value, nothing, or the field with the template', (spec, expected) => {
  expect(readsOf(spec)).toEqual(expected);
});
